// What the pages for people who are not signed in may know.
import { headers } from "next/headers";
import { connection } from "next/server";
import { processPlatform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { findLink, type LinkTerms } from "@/server/team/access-links";
import { authenticate } from "@/server/team/authenticate";
import { findOwner } from "@/server/team/owner";

export async function loadSignInState(): Promise<"signed-in" | "signed-out" | "no-owner"> {
  const requestHeaders = await headers();
  const platform = await processPlatform();
  if (await authenticate(platform, requestHeaders)) return "signed-in";
  return (await findOwner(platform)) ? "signed-out" : "no-owner";
}

/** `origin` is the public one: the provider returns there, and must find the cookie that the first step set. */
export async function loadSignOn(): Promise<{ name: string; origin: string } | null> {
  const platform = await processPlatform();
  const { oidc } = platform.env;
  return oidc ? { name: oidc.name, origin: new URL(await publicUrl(platform)).origin } : null;
}

export async function loadLinkTerms(secret: string): Promise<LinkTerms | null> {
  await connection();
  return findLink((await processPlatform()).db, secret);
}
