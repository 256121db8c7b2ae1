import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { errorMessage, MusterError } from "@/server/core/errors";
import { parseJson } from "@/server/core/json";
import { formatDuration } from "@/server/core/text/format";
import { truncate } from "@/server/core/text/text";
import { MINUTE_MS } from "@/server/core/time";
import type { Variables } from "@/server/platform/environment";
import { proxiedFetch } from "@/server/platform/proxies";

const REQUEST_TIMEOUT_MS = 30_000;
/** A runner is paid for by the minute, so a longer wait for a rate limit is an error. */
const MAX_WAIT_MS = 5 * MINUTE_MS;
const MAX_LIMITED_TRIES = 5;

const refusalSchema = z.object({ message: z.string(), errors: z.unknown().optional() });

export interface Repository {
  token: string;
  /** As owner/name. */
  name: string;
  apiUrl: string;
}

export interface Reply {
  /** 0 when there was no answer. */
  status: number;
  body: unknown;
  /** GitHub's own words, for a refusal. */
  message: string;
  nextPage: string | null;
}

export function readRepository(variables: Variables): Repository {
  const token = variables.GITHUB_TOKEN?.trim() ?? "";
  const name = variables.GITHUB_REPOSITORY?.trim() ?? "";
  const apiUrl = (variables.GITHUB_API_URL?.trim() || "https://api.github.com").replace(/\/+$/, "");
  const refuse = (message: string): never => {
    throw new MusterError("not-configured", message);
  };
  if (!/^[\x21-\x7e]+$/.test(token)) refuse("Set GITHUB_TOKEN to a token that may write to pull requests.");
  if (!/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(name))
    refuse("Set GITHUB_REPOSITORY to the repository, as owner/name.");
  if (!/^https?:\/\//.test(apiUrl) || !URL.canParse(apiUrl))
    refuse(`GITHUB_API_URL must be an address such as https://api.github.com, not "${apiUrl}".`);
  return { token, name, apiUrl };
}

/** Sends one request at a time, and waits out rate limits as GitHub's documentation says to. */
export class GitHubClient {
  private readonly fetch: typeof fetch;
  private waitedMs = 0;
  /** Set by an answer that used up the hour's requests. */
  private quietUntil = 0;

  constructor(
    readonly repository: Repository,
    variables: Variables,
    private readonly onWait: (note: string) => void,
  ) {
    this.fetch = proxiedFetch(variables);
  }

  /** `address` is a path of the API, or a link that GitHub gave. */
  async request(method: "GET" | "POST" | "PATCH", address: string, body?: object): Promise<Reply> {
    const { apiUrl } = this.repository;
    const url = address.startsWith("/") ? `${apiUrl}${address}` : address;
    if (URL.parse(url)?.origin !== new URL(apiUrl).origin)
      throw new MusterError(
        "unavailable",
        `GitHub linked to another server than ${apiUrl}, which does not get the token. Check GITHUB_API_URL.`,
      );
    for (let tries = 1; ; tries++) {
      await this.keepQuiet();
      const { reply, headers } = await this.send(method, url, body);
      const retryAfter = headers.get("retry-after");
      const isSpent = headers.get("x-ratelimit-remaining") === "0";
      const isRefused = reply.status === 403 || reply.status === 429;
      const isLimited =
        isRefused &&
        (reply.status === 429 || retryAfter !== null || isSpent || /rate limit/i.test(reply.message));
      if (isLimited && retryAfter !== null) this.quietUntil = Date.now() + (Number(retryAfter) || 1) * 1000;
      else if (isSpent) this.quietUntil = resetOf(headers);
      else if (isLimited) this.quietUntil = Date.now() + MINUTE_MS * 2 ** (tries - 1);
      if (!isLimited) return reply;
      if (tries === MAX_LIMITED_TRIES) throw this.stillLimited();
    }
  }

  private async keepQuiet(): Promise<void> {
    const waitMs = this.quietUntil - Date.now();
    if (waitMs <= 0) return;
    if (this.waitedMs + waitMs > MAX_WAIT_MS) throw this.stillLimited();
    this.waitedMs += waitMs;
    this.onWait(`GitHub's rate limit is reached. Waiting ${formatDuration(waitMs)}.`);
    await sleep(waitMs + 10);
  }

  private stillLimited(): MusterError {
    const wait = formatDuration(Math.max(1000, this.quietUntil - Date.now()));
    return new MusterError(
      "unavailable",
      `GitHub's rate limit for this token is reached. Try again in ${wait}.`,
    );
  }

  private async send(
    method: string,
    url: string,
    body?: object,
  ): Promise<{ reply: Reply; headers: Headers }> {
    try {
      const response = await this.fetch(url, {
        method,
        headers: {
          accept: "application/vnd.github+json",
          authorization: `Bearer ${this.repository.token}`,
          "user-agent": "muster",
          "x-github-api-version": "2022-11-28",
          ...(body && { "content-type": "application/json" }),
        },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      const { status, headers } = response;
      const answer = parseJson(await response.text());
      const { message = "", errors } = refusalSchema.safeParse(answer).data ?? {};
      const nextPage = /<([^>]+)>\s*;\s*rel="next"/.exec(headers.get("link") ?? "")?.[1] ?? null;
      const words = truncate(errors ? `${message} ${JSON.stringify(errors)}` : message, 500);
      return { reply: { status, body: answer, message: words, nextPage }, headers };
    } catch (error) {
      const message = errorMessage(error instanceof Error ? (error.cause ?? error) : error);
      return { reply: { status: 0, body: null, message, nextPage: null }, headers: new Headers() };
    }
  }
}

/** The reset is a time on GitHub's clock, which this machine's may be ahead of. */
function resetOf(headers: Headers): number {
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  return Date.now() + Math.max(1000, (Number(headers.get("x-ratelimit-reset")) || 0) * 1000 - now);
}
