import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { scrubbedVariables } from "./platform";

const MUSTER = path.resolve("server/launcher/muster.mjs");

export const OWNER = { name: "Test owner", email: "owner@example.invalid", password: "owner's password" };

interface ServeOptions {
  /** Added to a scrubbed environment. Pass another process's variables to share its database. */
  variables?: Record<string, string>;
  /** More words for `muster serve`, such as --no-worker. */
  args?: string[];
}

async function spawnServer(variables: Record<string, string>, args: string[]) {
  const child = spawn(process.execPath, [MUSTER, "serve", ...args], { cwd: variables.HOME, env: variables });
  const exited = once(child, "close");
  let output = "";
  const ready = new Promise<string>((resolve, reject) => {
    const collect = (chunk: Buffer) => {
      output += chunk.toString();
      const url = /Muster is ready at (\S+)/.exec(output)?.[1];
      if (url) resolve(url);
    };
    child.stdout.on("data", collect);
    child.stderr.on("data", collect);
    void exited.then(() => reject(new Error(`muster serve ended before it was ready:\n${output}`)));
  });
  const end = async (signal: NodeJS.Signals) => {
    child.kill(signal);
    await exited;
    return child.exitCode;
  };
  onTestFinished(async () => void (await end("SIGKILL")));
  return { url: await ready, output: () => output, end };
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
    output: () => server.output(),
    async setupLink() {
      await expect.poll(server.output).toMatch(/\/join\/\w+\s/);
      return /\S+\/join\/\w+/.exec(server.output())[0];
    },
    /** Resolves with the exit status. */
    kill: (signal: NodeJS.Signals = "SIGKILL") => server.end(signal),
    /** Starts it again, on the same port and database. */
    async restart() {
      await server.end("SIGKILL");
      server = await spawnServer(variables, ["--port", new URL(url).port, ...args]);
    },
  };
}

/** A server whose owner exists and is signed in. Give it to `openPage` for a browser with their cookie. */
export async function startDashboard(options: ServeOptions = {}) {
  const server = await startServer(options);
  const secret = linkSecret(await server.setupLink());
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
