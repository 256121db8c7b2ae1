import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import {
  branchDiff,
  describeCheckout,
  git as runGit,
  gitRoot,
  snapshotCheckout,
} from "@/server/platform/git";
import { git, scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";

describe("git", () => {
  it("finds the root from a subfolder, whatever GIT_DIR says", async () => {
    const repository = scratchRepository({ "app/a.txt": "a" });
    vi.stubEnv("GIT_DIR", path.join(scratchRepository(), ".git"));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await gitRoot(path.join(repository, "app"))).toBe(repository);
    expect(await gitRoot(scratchFolder())).toBeNull();
    expect(await gitRoot(path.join(repository, "missing"))).toBeNull();
  });

  it("fails with git's own words", async () => {
    await expect(runGit(scratchRepository(), ["switch", "nowhere"])).rejects.toThrow("invalid reference");
  });
});

describe("describeCheckout", () => {
  it("gives the commit, the branch and whether anything is uncommitted", async () => {
    const repository = scratchRepository();
    const commit = git(repository, "rev-parse", "HEAD");
    expect(await describeCheckout(repository)).toEqual({
      commit,
      branch: "main",
      hasUncommittedChanges: false,
    });
    git(repository, "checkout", "--detach");
    writeFiles(repository, { "# new.txt": "" });
    expect(await describeCheckout(repository)).toEqual({ commit, branch: null, hasUncommittedChanges: true });
  });

  it("is null without git, and before the first commit", async () => {
    const folder = scratchFolder();
    expect(await describeCheckout(folder)).toBeNull();
    git(folder, "init");
    expect(await describeCheckout(folder)).toBeNull();
  });
});

describe("snapshotCheckout", () => {
  it("is HEAD for a clean checkout", async () => {
    const repository = scratchRepository();
    expect(await snapshotCheckout(repository)).toBe(git(repository, "rev-parse", "HEAD"));
  });

  it("holds staged, unstaged and untracked work, and leaves all of it as it was", async () => {
    const repository = scratchRepository({ "app/a": "1", b: "1", gone: "1", ".gitignore": ".env" });
    writeFiles(repository, { "app/a": "2" });
    git(repository, "add", "app/a");
    writeFiles(repository, { "app/a": "3", b: "2", fresh: "new", ".env": "secret" });
    fs.rmSync(path.join(repository, "gone"));
    const state = () => [
      fs.readFileSync(path.join(repository, ".git/index")),
      git(repository, "for-each-ref"),
    ];
    const before = state();
    const snapshot = await snapshotCheckout(path.join(repository, "app"));
    expect(state()).toEqual(before);
    expect(git(repository, "diff", "--name-status", "HEAD", snapshot)).toBe(
      "M\tapp/a\nM\tb\nA\tfresh\nD\tgone",
    );
    expect(git(repository, "show", `${snapshot}:app/a`)).toBe("3");
    expect(git(repository, "rev-parse", `${snapshot}^`)).toBe(git(repository, "rev-parse", "HEAD"));
  });

  it("passes over a nested repository that has no commit yet", async () => {
    const repository = scratchRepository();
    writeFiles(repository, { fresh: "1", "draft/a": "1" });
    git(path.join(repository, "draft"), "init");
    expect(git(repository, "diff", "--name-only", "HEAD", await snapshotCheckout(repository))).toBe("fresh");
  });
});

describe("branchDiff", () => {
  function branchWith(files) {
    const repository = scratchRepository({ "a.txt": "one\ntwo\n" });
    git(repository, "switch", "-c", "work");
    writeFiles(repository, files);
    git(repository, "add", "--all");
    git(repository, "commit", "-m", "Work");
    return repository;
  }

  it("counts lines per file, whatever the file's name and the user's settings", async () => {
    const repository = branchWith({ "a.txt": "one\n2\n3\n", "ü\tb.bin": "\0\u0001" });
    git(repository, "config", "color.ui", "always");
    const diff = await branchDiff(repository, "main", "work");
    expect(diff.files).toEqual([
      { path: "a.txt", added: 2, removed: 1 },
      { path: "ü\tb.bin", added: null, removed: null },
    ]);
    expect(diff).toMatchObject({ isTruncated: false, patch: expect.stringContaining("\n-two\n+2\n+3\n") });
  });

  it("cuts a huge patch at a line's end, and still counts all of it", async () => {
    const diff = await branchDiff(branchWith({ big: "a line of text\n".repeat(200_000) }), "main", "work");
    expect(diff).toMatchObject({ isTruncated: true, files: [{ path: "big", added: 200_000, removed: 0 }] });
    expect(diff.patch.length).toBeLessThanOrEqual(1024 * 1024);
    expect(diff.patch.endsWith("+a line of text\n")).toBe(true);
  });

  it("says so when the branch has been deleted", async () => {
    await expect(branchDiff(scratchRepository(), "main", "work")).rejects.toThrow("no longer in");
  });
});
