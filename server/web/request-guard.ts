import type { IncomingHttpHeaders } from "node:http";
import os from "node:os";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
const WILDCARDS = ["0.0.0.0", "[::]"];

/** A host as it is written in an address. */
export function urlHostname(host: string): string {
  return host.includes(":") ? `[${host}]` : host.toLowerCase();
}

export function isWildcard(host: string): boolean {
  return WILDCARDS.includes(urlHostname(host));
}

/**
 * Whoever approves a run can run commands, so no other site's page may reach Muster through a browser:
 * neither by pointing its own name at this machine (Host), nor by sending a request across (Origin).
 * The guard gives the reason for refusing a request, or null.
 */
export function createRequestGuard(
  boundHost: string,
  publicUrl: string | undefined,
): (headers: IncomingHttpHeaders) => string | null {
  const publicAddress = publicUrl === undefined ? undefined : new URL(publicUrl);
  const names = new Set([
    ...LOOPBACK_NAMES,
    urlHostname(boundHost),
    publicAddress?.hostname,
    ...(isWildcard(boundHost) ? machineNames() : []),
  ]);
  return ({ host = "", origin }) => {
    const asked = /^[\w.:[\]-]+$/.test(host) ? URL.parse(`http://${host}`) : null;
    if (!asked || !names.has(asked.hostname)) {
      return "Muster does not answer to this host name. To use it, set MUSTER_URL to this address and restart.";
    }
    if (origin === undefined || origin === asked.origin || origin === publicAddress?.origin) return null;
    return "Muster takes no requests from other sites. If this is its own address, set MUSTER_URL to it and restart.";
  };
}

function machineNames(): string[] {
  const addresses = Object.values(os.networkInterfaces()).flatMap((entries) => entries ?? []);
  return [os.hostname(), ...addresses.map(({ address }) => address)].map(urlHostname);
}
