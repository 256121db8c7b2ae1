import { describe, expect, it } from "vitest";
import { GitHubClient, readRepository } from "@/server/pull-requests/github-client";
import { postComment } from "@/server/pull-requests/post-comment";
import { startGitHub } from "@/test/support/github";

async function setUp() {
  const github = await startGitHub();
  const post = (text: string, { key = "review", pullRequest = 7, ...variables } = {}) => {
    const client = new GitHubClient(readRepository({ ...github.variables, ...variables }), {}, () => {});
    return postComment(client, { pullRequest, key, text });
  };
  return { ...github, post };
}

describe("a comment on GitHub", () => {
  it("is one for each workflow, on whichever page, and never someone else's", async () => {
    const { post, add, comments, calls } = await setUp();
    for (let index = 0; index < 230; index++) add(`Remark ${index}`);
    const { commentId } = await post("First");
    const forged = comments[3];
    forged.body = comments.at(-1).body;

    expect(await post("Second")).toMatchObject({ action: "updated", commentId });
    expect(forged.body).toMatch(/First$/);
    calls.length = 0;
    expect(await post("Second")).toMatchObject({ action: "unchanged" });
    expect(calls.filter((call) => !call.startsWith("GET"))).toEqual([]);

    const personal = { key: "audit", GITHUB_TOKEN: "ghp_personal" };
    const audit = await post("Audit", personal);
    expect(await post("Audit again", personal)).toMatchObject({
      action: "updated",
      commentId: audit.commentId,
    });
    expect(comments).toHaveLength(232);
  });

  it("waits out rate limits, and is not posted twice when a reply is lost", async () => {
    const { post, faults, comments, violations } = await setUp();
    const reset = String(Math.floor(Date.now() / 1000) + 1);
    const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset };
    faults.push(
      { method: "GET", status: 403, message: "API rate limit exceeded", headers: spent, quietForMs: 1000 },
      {
        method: "POST",
        status: 429,
        message: "Secondary",
        headers: { "retry-after": "1" },
        quietForMs: 1000,
      },
      { method: "POST", status: 502, message: "Bad Gateway", isCarriedOut: true },
    );
    await post("Text");
    expect([faults, violations, comments.length]).toEqual([[], [], 1]);

    faults.push({ method: "GET", status: 403, message: "Secondary", headers: { "retry-after": "3000" } });
    await expect(post("Later")).rejects.toThrow("Try again in 50 min");
  });

  it("says why it was refused, and keeps the token from other servers", async () => {
    const { post, faults, comments } = await setUp();
    await expect(post("Text", { GITHUB_TOKEN: "ghs_fork" })).rejects.toThrow(/pull-requests: write.*fork/);
    await expect(post("Text", { GITHUB_TOKEN: "old" })).rejects.toThrow("wrong or has expired");
    await expect(post("Text", { pullRequest: 8 })).rejects.toThrow("acme/shop has no pull request 8");
    await expect(post("x".repeat(70_000))).rejects.toThrow("Body is too long");
    expect(() => post("Text", { GITHUB_REPOSITORY: "acme/.." })).toThrow("as owner/name");
    expect(() => post("Text", { GITHUB_TOKEN: "" })).toThrow("Set GITHUB_TOKEN");
    expect([faults, comments]).toEqual([[], []]);

    const [github, other] = [await startGitHub(), await startGitHub()];
    const client = new GitHubClient(readRepository(github.variables), {}, () => {});
    await expect(client.request("GET", `${other.variables.GITHUB_API_URL}/user`)).rejects.toThrow(
      "another server",
    );
    expect(other.calls).toEqual([]);
  });
});
