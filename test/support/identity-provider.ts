import { generateKeyPairSync } from "node:crypto";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { loopbackServer } from "./loopback-server";

const CLIENT = { client_id: "muster", client_secret: "a secret: with+odd/characters" };
const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
  <form method="post"><label>Account <input name="login"></label><button>Log in</button></form>`;

/**
 * The real `oidc-provider` on loopback, with a login page that needs no network. `accounts` has the claims of each
 * subject. Its variables come first and `serve` later, since each side must know the other's address.
 */
export async function startIdentityProvider(accounts: Record<string, object>) {
  const state = { isDown: false };
  let provider: Provider;
  const { url, requests } = await loopbackServer(async (request, response) => {
    if (state.isDown) return void request.socket.destroy();
    if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") return void response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
    const accountId = new URLSearchParams(await text(request)).get("login");
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email profile");
    const result = accounts[accountId]
      ? { login: { accountId }, consent: { grantId: await grant.save() } }
      : { error: "access_denied" };
    await provider.interactionFinished(request, response, result);
  });
  const variables = {
    MUSTER_OIDC_ISSUER: url,
    MUSTER_OIDC_CLIENT_ID: CLIENT.client_id,
    MUSTER_OIDC_CLIENT_SECRET: CLIENT.client_secret,
  };

  function serve(musterUrl: string) {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    provider = new Provider(url, {
      clients: [{ ...CLIENT, redirect_uris: [`${musterUrl}/api/auth/callback/oidc`] }],
      jwks: { keys: [key] },
      cookies: { keys: ["a key for tests"] },
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    });
  }
  return { url, requests, state, variables, serve };
}

export const verified = (email: string, name?: string) => ({ email, email_verified: true, name });
