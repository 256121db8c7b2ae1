import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { LAST_PROJECT_COOKIE } from "@/app/_client/last-project";
import { WorkspaceProvider } from "@/app/_client/workspace";
import { loadShell } from "@/server/api/page-context";
import { Shell } from "./_components/shell";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const lastSlug = (await cookies()).get(LAST_PROJECT_COOKIE)?.value;
  return (
    <WorkspaceProvider {...await loadShell()} lastSlug={lastSlug}>
      <Shell>{children}</Shell>
    </WorkspaceProvider>
  );
}
