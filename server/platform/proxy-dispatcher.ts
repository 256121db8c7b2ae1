import { Agent, type Dispatcher, Pool, ProxyAgent } from "undici";
import type { Variables } from "./environment";
import { proxyFor } from "./proxies";

/** A model may think for longer than the 300 s that fetch allows, so each caller brings its own limit. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

const shared = new WeakMap<Variables, Dispatcher>();

/**
 * Connects directly or through a proxy, as the variables say for each address. Undici's `EnvHttpProxyAgent` would
 * send loopback to the proxy, and knows no address ranges.
 */
export function createDispatcher(variables: Variables): Dispatcher {
  return new Agent({
    factory(origin) {
      const proxy = proxyFor(variables, origin);
      if (!proxy) return new Pool(origin, NO_TIMEOUTS);
      return new ProxyAgent({
        uri: proxy.href,
        // Most proxies open tunnels to port 443 only, so plain HTTP is forwarded instead.
        proxyTunnel: false,
        factory: (address, options: Pool.Options) => new Pool(address, { ...options, ...NO_TIMEOUTS }),
      });
    },
  });
}

/** Keeps its connections open between requests. */
export function sharedDispatcher(variables: Variables): Dispatcher {
  const dispatcher = shared.get(variables) ?? createDispatcher(variables);
  shared.set(variables, dispatcher);
  return dispatcher;
}
