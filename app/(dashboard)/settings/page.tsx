import { redirect } from "next/navigation";
import { pageContext } from "@/server/api/page-context";
import { hasRole } from "@/server/core/team/actor";

export default async function SettingsPage(): Promise<never> {
  const { actor } = await pageContext();
  redirect(hasRole(actor, "admin") ? "/settings/models" : "/settings/members");
}
