import { expect } from "vitest";
import { handleAuth } from "@/server/api/handle-auth";
import { handleTrpc } from "@/server/api/handle-trpc";
import { createSetupLink } from "@/server/team/access-links";
import { PEER_ADDRESS_HEADER } from "@/server/web/request-headers";
import { linkSecret, OWNER, sessionCookie } from "./dashboard";
import { testContext } from "./platform";

type Credentials = Record<string, string>;

let lastPeer = 0;

/** The API's real handlers on a fresh database, without Next.js and so without its start-up time. */
export async function testApi(variables: Record<string, string> = {}) {
  const ctx = await testContext(variables);
  // better-auth counts tries per address for the whole process, so each test comes from its own.
  const peer = `192.0.2.${++lastPeer}`;
  const post = (path: string, body: unknown, headers: Credentials) =>
    new Request(`http://127.0.0.1:4780/api/${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", [PEER_ADDRESS_HEADER]: peer, ...headers },
      body: JSON.stringify(body),
    });

  const auth = (action: string, body: unknown, headers: Credentials = {}) =>
    handleAuth(ctx, post(`auth/${action}`, body, headers));

  async function call(credentials: Credentials, procedure: string, input: unknown = {}) {
    const response = await handleTrpc(ctx, post(`trpc/${procedure}`, input, credentials));
    const { result, error } = await response.json();
    return { status: response.status, data: result?.data, error };
  }

  async function redeem(url: string, account: object) {
    const response = await auth("redeem-link", { secret: linkSecret(url), ...account });
    expect(response.status).toBe(200);
    return { cookie: sessionCookie(response) };
  }

  const createOwner = async () => redeem((await createSetupLink(ctx)).url, OWNER);

  /** Invites "Test <name>" and lets them join. */
  async function addMember(admin: Credentials, role: string, name = role) {
    const email = `${name}@example.invalid`;
    const { data } = await call(admin, "team.invite", { role });
    const credentials = await redeem(data.url, { name: `Test ${name}`, email, password: OWNER.password });
    const { id } = await ctx.db.user.findUniqueOrThrow({ where: { email } });
    return { id, email, credentials };
  }

  return { ctx, auth, call, redeem, createOwner, addMember };
}

export function bearer(token: string) {
  return { authorization: `Bearer ${token}` };
}
