import type { Actor } from "@/server/core/team/actor";
import type { Platform } from "@/server/platform/platform";
import { personActor } from "./owner";
import { actorForToken } from "./tokens";

/** Who sends a request, by its bearer token or else its session cookie. Null when it has no valid one. */
export async function authenticate(platform: Platform, headers: Headers): Promise<Actor | null> {
  const token = bearerToken(headers);
  if (token !== undefined) return actorForToken(platform, token);
  if (!headers.has("cookie")) return null;
  const { authFor } = await import("./auth");
  const signedIn = await (await authFor(platform)).api.getSession({ headers });
  const user = signedIn && (await platform.db.user.findUnique({ where: { id: signedIn.user.id } }));
  return user && personActor(user);
}

export function bearerToken(headers: Headers): string | undefined {
  return /^Bearer\s+(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}
