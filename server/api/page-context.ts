import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { cache } from "react";
import type { Actor } from "@/server/core/team/actor";
import { signInPath } from "@/server/core/team/sign-in-path";
import { type Context, processPlatform } from "@/server/platform/platform";
import { type ListedProject, listProjects } from "@/server/views/list-projects";
import { authenticate } from "@/server/team/authenticate";
import { REQUESTED_PATH_HEADER } from "@/server/web/request-headers";

/** The context of a page that is rendered on the server. Whoever is not signed in is sent to sign in. */
export const pageContext = cache(async (): Promise<Context> => {
  const requestHeaders = await headers();
  const platform = await processPlatform();
  const actor = await authenticate(platform, requestHeaders);
  if (!actor) redirect(signInPath(requestHeaders.get(REQUESTED_PATH_HEADER) ?? "/"));
  return { ...platform, actor };
});

/** What the frame around every signed-in page needs for its first paint. */
export const loadShell = cache(async (): Promise<{ viewer: Actor; projects: ListedProject[] }> => {
  const ctx = await pageContext();
  return { viewer: ctx.actor, projects: await listProjects(ctx) };
});
