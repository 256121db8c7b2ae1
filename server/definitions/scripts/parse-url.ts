import type { Json } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";
import { Refusal } from "./faults";

/** The parts of a script's `new URL()`. The engine has no parser of its own. */
export function parseUrl(text: string, base: string | undefined): Json {
  if (!URL.canParse(text, base)) throw new Refusal(`Invalid URL: ${truncate(text, 200)}`);
  const url = new URL(text, base);
  const { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash } = url;
  const query = [...url.searchParams];
  return { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash, query };
}
