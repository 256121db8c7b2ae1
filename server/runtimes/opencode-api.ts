import { truncate } from "@/server/core/text/text";

const TIMEOUT_MS = 120_000;

/** A running server of OpenCode 2. */
export interface OpenCodeAddress {
  url: string;
  password?: string;
}

export function authorization({ password }: OpenCodeAddress): Record<string, string> {
  if (password === undefined) return {};
  return { authorization: `Basic ${Buffer.from(`opencode:${password}`).toString("base64")}` };
}

/** `route` is a method and a path under /api, as in "POST /session". */
export async function callOpenCode(
  address: OpenCodeAddress,
  route: string,
  body?: object,
  timeoutMs = TIMEOUT_MS,
): Promise<unknown> {
  const [method, path = ""] = route.split(" ");
  const response = await fetch(new URL(`/api${path}`, address.url), {
    method,
    headers: { ...authorization(address), "content-type": "application/json" },
    body: body && JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.timeout(timeoutMs),
  });
  const text = await response.text();
  if (!response.ok)
    throw new Error(`It answered HTTP ${response.status} to ${route}: ${truncate(text, 300)}`);
  return text === "" ? null : JSON.parse(text);
}
