/** Which requests go through a proxy. The variables mean what they mean to curl. */
import ipaddr from "ipaddr.js";
import { MusterError } from "@/server/core/errors";
import type { Variables } from "./environment";

const PROXY_VARIABLES = ["https_proxy", "http_proxy"];
const PROXY_PROTOCOLS = /^(https?|socks5):$/;

/** Null when the address is reached directly, as loopback always is. */
export function proxyFor(variables: Variables, address: string | URL): URL | null {
  const { protocol, hostname, port } = new URL(address);
  const isSecure = protocol === "https:";
  const [name, proxy] = readVariable(variables, isSecure ? "https_proxy" : "http_proxy");
  const host = plainHost(hostname);
  if (!proxy || isLoopback(host)) return null;
  const exceptions = readVariable(variables, "no_proxy")[1].split(/[\s,]+/);
  if (exceptions.some((entry) => covers(entry, host, port || (isSecure ? "443" : "80")))) return null;
  return parseProxy(name, proxy);
}

/** Without their passwords. Empty when none is set. */
export function describeProxies(variables: Variables): string {
  const given = PROXY_VARIABLES.map((name) => readVariable(variables, name)).filter(([, value]) => value);
  return given.map(([name, value]) => `${name} is ${parseProxy(name, value).host}`).join(", ");
}

function parseProxy(name: string, proxy: string): URL {
  const url = URL.parse(proxy.includes("://") ? proxy.replace(/^socks5h:/i, "socks5:") : `http://${proxy}`);
  if (url && PROXY_PROTOCOLS.test(url.protocol)) return url;
  // The value is left out, because it may hold a password.
  throw new MusterError("not-configured", `${name} must be an address like http://proxy.example.com:3128.`);
}

function hasProxy(variables: Variables): boolean {
  return PROXY_VARIABLES.some((name) => readVariable(variables, name)[1]);
}

/** `fetch` that follows the proxy variables, at every redirect too. */
export function proxiedFetch(variables: Variables): typeof fetch {
  if (!hasProxy(variables)) return fetch;
  return async (input, init) => {
    const { sharedDispatcher } = await import("./proxy-dispatcher");
    return fetch(input, { ...init, dispatcher: sharedDispatcher(variables) } as RequestInit);
  };
}

/** For another program, which may not spare loopback by itself. */
export function withDirectLoopback(variables: Variables): Variables {
  const [, given] = readVariable(variables, "no_proxy");
  if (!hasProxy(variables) || given === "*") return variables;
  const exceptions = [given, "localhost,127.0.0.1,::1"].filter(Boolean).join(",");
  return { ...variables, NO_PROXY: exceptions, no_proxy: exceptions };
}

function readVariable(variables: Variables, lowerName: string): [name: string, value: string] {
  const name = variables[lowerName]?.trim() ? lowerName : lowerName.toUpperCase();
  return [name, variables[name]?.trim() ?? ""];
}

function plainHost(hostname: string): string {
  return hostname.toLowerCase().replace(/^\[|\]$|\.$/g, "");
}

function isLoopback(host: string): boolean {
  if (!ipaddr.isValid(host)) return /(^|\.)localhost$/.test(host);
  return ["loopback", "unspecified"].includes(ipaddr.process(host).range());
}

/** An entry is `*`, a range of addresses, or a host with its subdomains and perhaps a port. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, name = entry, ownPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const pattern = plainHost(name.replace(/^\*?\./, ""));
  if (!pattern || ownPort !== port) return false;
  if (!ipaddr.isValid(host)) return host === pattern || host.endsWith(`.${pattern}`);
  const address = ipaddr.process(host);
  if (ipaddr.isValid(pattern)) return ipaddr.process(pattern).toString() === address.toString();
  if (!ipaddr.isValidCIDR(pattern)) return false;
  const range = ipaddr.parseCIDR(pattern);
  return range[0].kind() === address.kind() && address.match(range);
}
