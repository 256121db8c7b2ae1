// What the pages for people who are not signed in may know.
import { headers } from "next/headers";
import { connection } from "next/server";
import { processPlatform } from "@/server/platform/platform";
import { findLink, type LinkTerms } from "@/server/team/access-links";
import { authenticate } from "@/server/team/authenticate";
import { findOwner } from "@/server/team/owner";

export async function loadSignInState(): Promise<"signed-in" | "signed-out" | "no-owner"> {
  const requestHeaders = await headers();
  const platform = await processPlatform();
  if (await authenticate(platform, requestHeaders)) return "signed-in";
  return (await findOwner(platform)) ? "signed-out" : "no-owner";
}

export async function loadLinkTerms(secret: string): Promise<LinkTerms | null> {
  await connection();
  return findLink((await processPlatform()).db, secret);
}
