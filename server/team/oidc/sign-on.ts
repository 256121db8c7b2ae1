import type { Auth, BetterAuthOptions } from "better-auth";
import { betterAuth } from "better-auth/minimal";
import { genericOAuth, type GenericOAuthConfig } from "better-auth/plugins/generic-oauth";
import { pathAfterSignIn, signInPath } from "@/server/core/team/sign-in-path";
import type { SignOnRefusal } from "@/server/core/team/single-sign-on";
import { DAY_MS } from "@/server/core/time";
import type { OidcSettings } from "@/server/platform/oidc-settings";
import type { Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { authOptions } from "@/server/team/auth";
import { authenticate } from "@/server/team/authenticate";
import { admit } from "./admit";
import { discover, discoveryUrl, identityOf, readClaims } from "./provider";
import { OIDC_PROVIDER_ID } from "./removed-members";

/** Short, because it is how long someone whom the provider has disabled stays signed in. */
const SIGNED_IN_SECONDS = DAY_MS / 1000;

/** Sends the browser to the identity provider. */
export async function beginSignOn(
  platform: Platform,
  settings: OidcSettings,
  request: Request,
): Promise<Response> {
  const { origin } = new URL(await publicUrl(platform));
  const next = pathAfterSignIn(new URL(request.url).searchParams.get("next") ?? undefined);
  const signInPage = origin + signInPath(next);
  try {
    const auth = await providerAuth(platform, settings, { onRefusal: () => undefined });
    const { headers, response } = await auth.api.signInSocial({
      body: { provider: OIDC_PROVIDER_ID, callbackURL: origin + next, errorCallbackURL: signInPage },
      returnHeaders: true,
    });
    return redirect(response.url ?? signInPage, headers);
  } catch (error) {
    return unreachable(platform, error, signInPage);
  }
}

/** Where the identity provider sends the browser back to. */
export async function finishSignOn(
  platform: Platform,
  settings: OidcSettings,
  request: Request,
): Promise<Response> {
  const signInPage = new URL("/sign-in", await publicUrl(platform)).href;
  const signedInId = (await authenticate(platform, request.headers))?.id;
  const refusals: SignOnRefusal[] = [];
  try {
    const auth = await providerAuth(platform, settings, { signedInId, onRefusal: (it) => refusals.push(it) });
    const response = await auth.handler(request);
    const location = response.headers.get("location");
    if (location === null) return redirect(withError(signInPage, "failed"));
    return refusals[0] ? redirect(withError(location, refusals[0]), response.headers) : response;
  } catch (error) {
    return unreachable(platform, error, signInPage);
  }
}

/**
 * better-auth does the protocol: state, PKCE, the nonce and the ID token's signature. Muster decides who gets in.
 * Each request has an instance of its own, so that passwords and cookies never wait for a provider that is down.
 */
async function providerAuth(
  platform: Platform,
  settings: OidcSettings,
  { signedInId, onRefusal }: { signedInId?: string; onRefusal: (refusal: SignOnRefusal) => void },
): Promise<Auth> {
  const [discovery, options] = await Promise.all([discover(settings), authOptions(platform)]);
  const takesBasic = discovery.token_endpoint_auth_methods_supported.includes("client_secret_basic");
  const provider: GenericOAuthConfig = {
    providerId: OIDC_PROVIDER_ID,
    discoveryUrl: discoveryUrl(settings),
    clientId: settings.clientId,
    clientSecret: settings.clientSecret,
    authentication: takesBasic ? "basic" : "post",
    scopes: ["openid", "email", "profile"],
    requireIdTokenVerification: true,
    disableSignUp: true,
    accountSubject: ({ profile }) => profile.id ?? "",
    async getUserInfo(tokens) {
      const claims = await readClaims(discovery, tokens);
      const identity = identityOf(settings, claims);
      const refusal = await platform.db.$transaction((tx) => admit(tx, settings, identity, signedInId));
      if (refusal === null) {
        const { accountId: id, email } = identity;
        // better-auth wants an address even for an account that it finds by its id.
        return { id, sub: claims.sub, email: email ?? id, emailVerified: false };
      }
      platform.log.warn({ refusal, email: claims.email }, "A single sign-on was refused");
      onRefusal(refusal);
      return null;
    },
  };
  return betterAuth<BetterAuthOptions>({
    ...options,
    session: { ...options.session, expiresIn: SIGNED_IN_SECONDS },
    account: {
      ...options.account,
      accountLinking: { enabled: false },
      // Muster needs none of the provider's tokens, so it keeps none.
      updateAccountOnSignIn: false,
      storeStateStrategy: "cookie",
    },
    onAPIError: { errorURL: "/sign-in" },
    plugins: [genericOAuth({ config: [provider] })],
  });
}

function unreachable({ log }: Platform, error: unknown, signInPage: string): Response {
  log.error({ err: error }, "The identity provider could not be used");
  return redirect(withError(signInPage, "unreachable"));
}

function withError(page: string, refusal: SignOnRefusal): string {
  const url = new URL(page);
  url.searchParams.set("error", refusal);
  return url.href;
}

function redirect(location: string, cookiesFrom?: Headers): Response {
  const headers = new Headers({ location, "cache-control": "no-store" });
  for (const cookie of cookiesFrom?.getSetCookie() ?? []) headers.append("set-cookie", cookie);
  return new Response(null, { status: 302, headers });
}
