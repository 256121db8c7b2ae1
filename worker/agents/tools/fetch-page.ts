import { convert } from "html-to-text";
import { type Dispatcher, fetch, type Response } from "undici";
import { errorMessage, isMusterError, MusterError } from "@/server/core/errors";
import type { Variables } from "@/server/platform/environment";
import { type MayConnect, openRoute } from "./guarded-route";

const MAX_REDIRECTS = 10;
const MAX_BODY_BYTES = 2 * 1024 * 1024;
const TIMEOUT_MS = 30_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = { "user-agent": "Muster", accept: "text/markdown, text/html;q=0.9, */*;q=0.8" };

export interface Page {
  /** After redirects. */
  url: string;
  status: number;
  text: string;
  isTruncated: boolean;
}

export interface FetchOptions {
  mayConnect: MayConnect | undefined;
  /** For their proxies. */
  variables?: Variables;
  signal: AbortSignal;
}

/** Fetches a page as text, connecting only to addresses that `mayConnect` accepts, at every redirect too. */
export async function fetchPage(
  address: string,
  { mayConnect, variables = {}, signal }: FetchOptions,
): Promise<Page> {
  const routes: Dispatcher[] = [];
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const options = { headers: HEADERS, signal: AbortSignal.any([signal, timeout]) };
  try {
    let url = checkUrl(URL.parse(address));
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const dispatcher = await openRoute(url, variables, mayConnect);
      routes.push(dispatcher);
      const response = await fetch(url, { ...options, dispatcher, redirect: "manual" });
      const location = REDIRECTS.has(response.status) ? response.headers.get("location") : null;
      if (location === null) return { url: url.href, status: response.status, ...(await readText(response)) };
      await response.body?.cancel();
      url = checkUrl(URL.parse(location, url.href));
    }
    throw new MusterError("unavailable", `${address} redirects more than ${MAX_REDIRECTS} times.`);
  } catch (error) {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    if (isMusterError(cause)) throw cause;
    const first: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
    const reason = timeout.aborted ? `no full answer within ${TIMEOUT_MS / 1000} s` : errorMessage(first);
    throw new MusterError("unavailable", `${address} could not be fetched: ${reason}.`);
  } finally {
    await Promise.all(routes.map((route) => route.destroy()));
  }
}

function checkUrl(url: URL | null): URL {
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new MusterError("invalid-input", "Only whole http:// and https:// addresses can be fetched.");
}

async function readText(response: Response): Promise<Pick<Page, "text" | "isTruncated">> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BODY_BYTES) break;
  }
  const type = response.headers.get("content-type") ?? "";
  const text = decode(Buffer.concat(chunks).subarray(0, MAX_BODY_BYTES), type);
  if (text.includes("\0") || text.startsWith("%PDF-")) {
    throw new MusterError("invalid-input", `That is a binary file (${type || "no type given"}), not text.`);
  }
  return {
    text: /html/i.test(type) ? htmlAsText(text, response.url) : text,
    isTruncated: size > MAX_BODY_BYTES,
  };
}

function decode(bytes: Buffer, type: string): string {
  const start = /html/i.test(type) ? bytes.toString("latin1", 0, 1024) : "";
  try {
    return new TextDecoder(/charset=["']?([\w-]+)/i.exec(`${type} ${start}`)?.[1]).decode(bytes);
  } catch {
    // The page names an encoding that does not exist.
    return bytes.toString("utf8");
  }
}

function htmlAsText(html: string, url: string): string {
  const pathRewrite = (target: string): string => URL.parse(target, url)?.href ?? target;
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      { selector: "a", options: { pathRewrite, hideLinkHrefIfSameAsText: true } },
      ...["img", "svg"].map((selector) => ({ selector, format: "skip" })),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({
        selector,
        options: { uppercase: false },
      })),
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ],
  });
}
