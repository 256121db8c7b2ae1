import { z } from "zod";
import type { OidcSettings } from "@/server/platform/oidc-settings";
import { emailSchema } from "@/server/team/account-schemas";
import type { Identity } from "./admit";

const TIMEOUT_MS = 10_000;

const discoverySchema = z.object({
  issuer: z.string(),
  userinfo_endpoint: z.string().optional(),
  token_endpoint_auth_methods_supported: z.array(z.string()).default(["client_secret_basic"]),
});
export type Discovery = z.infer<typeof discoverySchema>;

const claimsSchema = z.object({
  sub: z.string().min(1),
  email: z.string().optional().catch(undefined),
  email_verified: z.unknown().optional(),
  name: z.string().optional().catch(undefined),
});
type Claims = z.infer<typeof claimsSchema>;

export function discoveryUrl({ issuer }: OidcSettings): string {
  return `${issuer}/.well-known/openid-configuration`;
}

/** better-auth reads this too, but with no time limit, and without comparing the issuer. */
export async function discover(settings: OidcSettings): Promise<Discovery> {
  const discovery = discoverySchema.parse(await fetchJson(discoveryUrl(settings)));
  if (discovery.issuer.replace(/\/+$/, "") === settings.issuer) return discovery;
  throw new Error(`The provider calls itself ${discovery.issuer}. Set MUSTER_OIDC_ISSUER to that.`);
}

/** The claims of an ID token that has been verified. Many providers tell of the address only at their userinfo endpoint. */
export async function readClaims(
  { userinfo_endpoint: userinfoUrl }: Discovery,
  { idToken = "", accessToken = "" }: { idToken?: string; accessToken?: string },
): Promise<Claims> {
  const payload = Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString();
  const claims = claimsSchema.parse(JSON.parse(payload));
  if (!userinfoUrl || (claims.email && claims.email_verified !== undefined)) return claims;
  const told = claimsSchema.parse(await fetchJson(userinfoUrl, { authorization: `Bearer ${accessToken}` }));
  if (told.sub === claims.sub) return told;
  throw new Error("The provider's userinfo is about someone other than its ID token.");
}

export function identityOf({ issuer }: OidcSettings, { sub, email, email_verified, name }: Claims): Identity {
  const isVerified = email_verified === true || email_verified === "true";
  // Lower-casing would turn a letter such as the Kelvin sign into that of someone else's address.
  const address = /^[ -~]+$/.test(email ?? "") ? emailSchema.safeParse(email).data : undefined;
  return { accountId: `${issuer} ${sub}`, email: (isVerified && address) || null, name };
}

async function fetchJson(url: string, headers: Record<string, string> = {}): Promise<unknown> {
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered with status ${response.status}.`);
  return response.json();
}
