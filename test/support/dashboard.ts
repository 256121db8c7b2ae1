import { expect } from "vitest";
import { startMuster } from "./cli";
import { scrubbedVariables } from "./platform";

export const OWNER = { name: "Test owner", email: "owner@example.invalid", password: "owner's password" };

interface ServeOptions {
  /** Added to a scrubbed environment. Pass another process's variables to share its database. */
  variables?: Record<string, string>;
  /** More words for `muster serve`, such as --no-worker. */
  args?: string[];
}

async function spawnServer(variables: Record<string, string>, args: string[]) {
  const { child, output, kill } = startMuster(["serve", ...args], { cwd: variables.HOME, variables });
  await expect.poll(() => output.stdout !== "" || child.exitCode !== null).toBe(true);
  expect(output.stdout, output.stderr).toContain("Muster is ready");
  return { url: /http:\S+/.exec(output.stdout)[0], output, kill };
}

/** The real `muster serve` on a free port, as at its first start. It is killed when the test ends. */
export async function startServer({ variables: extra, args = [] }: ServeOptions = {}) {
  const variables = scrubbedVariables(extra);
  let server = await spawnServer(variables, ["--port", "0", ...args]);
  const { url } = server;
  return {
    url,
    variables,
    /** What the latest start has printed. */
    output: () => server.output,
    setupLink: () => /\S+\/join\/\w+/.exec(server.output.stdout)?.[0],
    kill: (signal?: NodeJS.Signals) => server.kill(signal),
    /** Starts it again, on the same port and database. */
    async restart() {
      await server.kill();
      server = await spawnServer(variables, ["--port", new URL(url).port, ...args]);
    },
  };
}

/** A server whose owner exists and is signed in. Give it to `openPage` for a browser with their cookie. */
export async function startDashboard(options: ServeOptions = {}) {
  const server = await startServer(options);
  const secret = linkSecret(server.setupLink());
  const joined = await postJson(`${server.url}/api/auth/redeem-link`, { secret, ...OWNER });
  expect(joined.status, await joined.text()).toBe(200);
  const cookie = sessionCookie(joined);
  return {
    ...server,
    cookie,
    /** Calls a query or a mutation as the owner, and throws its error. */
    async call(procedure: string, input?: unknown) {
      const response = await postJson(`${server.url}/api/trpc/${procedure}`, input ?? {}, { cookie });
      const { result, error } = await response.json();
      if (error) throw new Error(`${procedure}: ${error.message}`);
      return result.data;
    },
  };
}

export function postJson(url: string, body: unknown, headers: Record<string, string> = {}) {
  const allHeaders = { "content-type": "application/json", ...headers };
  return fetch(url, { method: "POST", headers: allHeaders, body: JSON.stringify(body) });
}

/** The `name=value` that a successful sign-in sets. */
export function sessionCookie(response: Response) {
  return response.headers.getSetCookie()[0].split(";")[0];
}

export function linkSecret(url: string) {
  return url.split("/").at(-1);
}
