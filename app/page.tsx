import { cookies } from "next/headers";
import { redirect } from "next/navigation";
import { loadShell } from "@/server/api/page-context";
import { LAST_PROJECT_COOKIE } from "./_client/last-project";

export default async function StartPage(): Promise<never> {
  const lastSlug = (await cookies()).get(LAST_PROJECT_COOKIE)?.value;
  const { projects } = await loadShell();
  const project = projects.find(({ slug }) => slug === lastSlug) ?? projects[0];
  redirect(project ? `/p/${project.slug}` : "/projects");
}
