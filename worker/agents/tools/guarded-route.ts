/** How web_fetch reaches a page: directly or through a proxy, and only at addresses that it may connect to. */
import dns from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import { MusterError } from "@/server/core/errors";
import type { Variables } from "@/server/platform/environment";
import { proxyFor } from "@/server/platform/proxies";
import { createDispatcher } from "@/server/platform/proxy-dispatcher";

export type MayConnect = (address: string) => boolean;

const ALLOW_PRIVATE = "A person can allow those in the project's settings.";

/** The caller destroys it. Without `mayConnect`, every address is allowed. */
export async function openRoute(
  url: URL,
  variables: Variables,
  mayConnect?: MayConnect,
): Promise<Dispatcher> {
  // Parsing has already turned spellings such as 0x7f.1 into plain addresses, for which nothing is looked up.
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (mayConnect && isIP(host) && !mayConnect(host)) throw refusal(host);
  if (!mayConnect || isIP(host)) return createDispatcher(variables);
  const proxy = proxyFor(variables, url);
  if (!proxy) return new Agent({ connect: { lookup: guardedLookup(mayConnect) } });

  const address = await checkedAddress(host, mayConnect);
  // The proxy looks the name up again. Should the answer have changed, that host has no certificate for the name.
  if (url.protocol === "https:") return createDispatcher(variables);
  // Plain HTTP has no such proof, so it goes through a tunnel to the very address that was checked.
  const origin = `http://${isIP(address) === 6 ? `[${address}]` : address}:${url.port || "80"}`;
  return new ProxyAgent(proxy.href).compose(
    (dispatch) => (options, handler) =>
      dispatch({ ...options, origin, headers: { ...(options.headers as object), host: url.host } }, handler),
  );
}

async function checkedAddress(host: string, mayConnect: MayConnect): Promise<string> {
  const found = await dns.promises.lookup(host, { all: true }).catch(() => []);
  const [first] = found.toSorted((a, b) => a.family - b.family);
  if (!first) {
    throw new MusterError(
      "forbidden",
      `Refused: this machine cannot look up ${host}, so the proxy might take it for a private address. ${ALLOW_PRIVATE}`,
    );
  }
  if (!found.every(({ address }) => mayConnect(address))) throw refusal(host);
  return first.address;
}

/** Judges the very addresses that the socket will use, so a name cannot change its answer after the check. */
function guardedLookup(mayConnect: MayConnect): LookupFunction {
  return (host, options, callback) => {
    dns.lookup(host, options, (error, found, family) => {
      if (error) return callback(error, found, family);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      callback(addresses.every(mayConnect) ? null : refusal(host), found, family);
    });
  };
}

function refusal(host: string): MusterError {
  return new MusterError("forbidden", `Refused: ${host} is a private or loopback address. ${ALLOW_PRIVATE}`);
}
