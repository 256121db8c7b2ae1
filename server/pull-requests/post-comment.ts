import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { contentHash } from "@/server/core/runs/replay-key";
import type { GitHubClient, Reply } from "./github-client";

const TRIES = 3;
const RETRY_MS = 1000;
/** At 100 comments a page, far more than GitHub lets a pull request have. */
const MAX_PAGES = 100;

const authorSchema = z.object({ login: z.string().optional(), type: z.string().optional() });
const commentSchema = z.object({
  id: z.number(),
  html_url: z.string().optional(),
  body: z.string().nullish(),
  user: authorSchema.nullish(),
});
type StoredComment = z.infer<typeof commentSchema>;

export interface Posting {
  pullRequest: number;
  /** A pull request gets one comment for each key. */
  key: string;
  text: string;
}

export interface Posted {
  action: "created" | "updated" | "unchanged";
  commentId: number;
  url: string | null;
}

/** A failure that says nothing about the request, which may even have been carried out. */
class Outage extends Error {}

export async function postComment(github: GitHubClient, posting: Posting): Promise<Posted> {
  for (let tries = 1; ; tries++) {
    try {
      return await upsert(github, posting);
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      if (tries === TRIES) throw new MusterError("unavailable", error.message);
      // Starting over from the list finds a comment whose reply was lost, so that there is never a second.
      await sleep(RETRY_MS * tries);
    }
  }
}

async function upsert(github: GitHubClient, { pullRequest, key, text }: Posting): Promise<Posted> {
  const marker = `<!-- muster:${contentHash(key).replaceAll("-", "_")} -->`;
  const body = `${marker}\n${text.trimEnd()}`;
  const issues = `/repos/${github.repository.name}/issues`;
  const read = <Value>(schema: z.ZodType<Value>, reply: Reply): Value => {
    if (reply.status < 200 || reply.status > 299) throw refusal(github, pullRequest, reply);
    const parsed = schema.safeParse(reply.body);
    if (parsed.success) return parsed.data;
    throw new MusterError(
      "unavailable",
      `${github.repository.apiUrl} did not answer as GitHub's API does. Check GITHUB_API_URL.`,
    );
  };

  let own: StoredComment | undefined;
  let page: string | null = `${issues}/${pullRequest}/comments?per_page=100`;
  const isOwn = ownership(github);
  for (let pages = 0; page !== null && !own && pages < MAX_PAGES; pages++) {
    const reply = await github.request("GET", page);
    for (const comment of read(z.array(commentSchema), reply))
      if (!own && comment.body?.startsWith(marker) && (await isOwn(comment))) own = comment;
    page = reply.nextPage;
  }
  const posted = (action: Posted["action"], comment: StoredComment): Posted => ({
    action,
    commentId: comment.id,
    url: comment.html_url ?? null,
  });
  if (own?.body === body) return posted("unchanged", own);
  if (own) {
    const reply = await github.request("PATCH", `${issues}/comments/${own.id}`, { body });
    // Someone may have deleted it just now.
    if (reply.status !== 404) return posted("updated", read(commentSchema, reply));
  }
  const reply = await github.request("POST", `${issues}/${pullRequest}/comments`, { body });
  return posted("created", read(commentSchema, reply));
}

/**
 * Anyone can paste the marker into a comment of theirs. The token of Actions or of an app writes as a bot, and may
 * not ask who it is, so that is asked only about a person's comment.
 */
function ownership(github: GitHubClient): (comment: StoredComment) => Promise<boolean> {
  let me: Reply | undefined;
  return async ({ user }) => {
    if (user?.type === "Bot" || user?.login?.endsWith("[bot]")) return true;
    me ??= await github.request("GET", "/user");
    if (isOutage(me)) throw outage(github, me);
    return (
      me.status === 200 &&
      user?.login !== undefined &&
      authorSchema.safeParse(me.body).data?.login === user.login
    );
  };
}

function isOutage({ status }: Reply): boolean {
  return status === 0 || status >= 500;
}

function outage({ repository }: GitHubClient, { status, message }: Reply): Outage {
  const cause = status === 0 ? "could not be reached" : `answered ${status}`;
  return new Outage(`${repository.apiUrl} ${cause}: ${message || "no reason given"}. Try again later.`);
}

function refusal(github: GitHubClient, pullRequest: number, reply: Reply): Error {
  if (isOutage(reply)) return outage(github, reply);
  const said = `GitHub answered ${reply.status}: ${reply.message}.`;
  switch (reply.status) {
    case 401:
      return new MusterError("unauthenticated", `${said} GITHUB_TOKEN is wrong or has expired.`);
    case 403:
      return new MusterError(
        "forbidden",
        `${said} The job needs "permissions: pull-requests: write", and the conversation must not be locked. For a pull request from a fork or from Dependabot, the token of Actions can only read.`,
      );
    case 404:
      return new MusterError(
        "not-found",
        `${said} ${github.repository.name} has no pull request ${pullRequest}, or the token cannot see it.`,
      );
    default:
      return new MusterError("invalid-input", said);
  }
}
