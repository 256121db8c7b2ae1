import { expect, onTestFinished, test, vi } from "vitest";
import { warnOfOtherCommit } from "@/server/cli/commit-notice";
import type { Session } from "@/server/cli/session";
import { git, scratchRepository } from "@/test/support/scratch";

test("a caller is told when a server works on another commit than theirs, with or without a ref", async () => {
  const directory = scratchRepository({ "a.txt": "a" });
  const [own, other] = [git(directory, "rev-parse", "HEAD"), "f".repeat(40)];
  git(directory, "update-ref", "refs/remotes/origin/main", own);
  vi.spyOn(process, "cwd").mockReturnValue(directory);
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  const notice = async (commit: string, given?: string) => {
    write.mockClear();
    const ref = given ? { given, commit, kind: "branch" as const, name: "refs/heads/main" } : null;
    await warnOfOtherCommit({} as Session, { commit, ref });
    return write.mock.calls.map(([text]) => String(text)).join("");
  };

  for (const given of [undefined, "HEAD", "main"]) {
    expect(await notice(other, given)).toContain(`--ref ${own}`);
    expect(await notice(own, given)).toBe("");
  }
  for (const given of ["origin/main", "only-on-the-server"]) expect(await notice(other, given)).toBe("");
});
