import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { grantsSchema, worktreeSetupSchema } from "@/server/core/project-settings";
import { commandPlatform, sleeper } from "@/test/support/commands";
import { git, scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";
import { jobsWithWorktrees, openWorktree, sweepWorktrees } from "@/worker/agents/worktree";

function project(files = { "a.txt": "1" }, repository = scratchRepository(files), variables = {}) {
  const platform = { ...commandPlatform(variables), log: { warn: vi.fn() } };
  const baseCommit = git(repository, "rev-parse", "HEAD");
  const open = ({ name = "one", setup = {}, ...options } = {}) =>
    openWorktree(platform, {
      repository,
      baseCommit,
      jobId: "run_1",
      name,
      branch: `muster/${name}`,
      setup: worktreeSetupSchema.parse(setup),
      grants: grantsSchema.parse({}),
      signal: new AbortController().signal,
      ...options,
    });
  return {
    platform,
    repository,
    open,
    changes: (branch = "muster/one") => git(repository, "diff", "--name-status", baseCommit, branch),
    subjects: () => git(repository, "log", "--format=%s", `${baseCommit}..muster/one`).split("\n"),
    async expectOnly(...branches) {
      expect(git(repository, "branch", "--format=%(refname:short)").split("\n")).toEqual(branches);
      expect(git(repository, "worktree", "list").split("\n")).toHaveLength(1);
      expect(await jobsWithWorktrees(platform.env)).toEqual([]);
    },
  };
}

const read = (...segments) => fs.readFileSync(path.join(...segments), "utf8");

function commit(directory, files, message) {
  writeFiles(directory, files);
  git(directory, "add", "--all", "--force");
  git(directory, "commit", "-m", message);
}

describe("a worktree", () => {
  it("is cut from the pinned commit, and vanishes when untouched", async () => {
    const { repository, open, expectOnly } = project();
    commit(repository, { "a.txt": "2" }, "Later");
    const worktree = await open();
    expect(read(worktree.directory, "a.txt")).toBe("1");
    expect(await worktree.close("Work")).toEqual({ branch: null });
    expect(fs.existsSync(worktree.directory)).toBe(false);
    await expectOnly("main");
  });

  it("keeps changed work as a branch, with no hooks run and the user's checkout untouched", async () => {
    const { repository, open, changes, subjects, expectOnly } = project({ "a.txt": "1", gone: "1" });
    for (const hook of ["post-checkout", "pre-commit", "reference-transaction"]) {
      const script = `#!/bin/sh\ntouch ${repository}/hooked`;
      fs.writeFileSync(path.join(repository, ".git/hooks", hook), script, { mode: 0o755 });
    }
    git(repository, "config", "commit.gpgSign", "true");
    writeFiles(repository, { "a.txt": "mine" });
    const worktree = await open();
    writeFiles(worktree.directory, { "a.txt": "2", "new ü.txt": "" });
    fs.rmSync(path.join(worktree.directory, "gone"));
    expect(await worktree.close("Work")).toEqual({ branch: "muster/one" });
    expect(await worktree.close("Again")).toEqual({ branch: "muster/one" });
    expect([changes(), subjects()]).toEqual(['M\ta.txt\nD\tgone\nA\t"new \\303\\274.txt"', ["Work"]]);
    expect(git(repository, "status", "--short")).toBe("M a.txt");
    await expectOnly("main", "muster/one");
  });

  it("turns the agent's own commits and branches into exactly one branch", async () => {
    const { repository, open, subjects, expectOnly } = project();
    git(repository, "branch", "theirs");
    const { directory, close } = await open();
    git(repository, "branch", "users-new");
    git(directory, "switch", "theirs");
    git(directory, "switch", "-c", "first");
    commit(directory, { b: "" }, "Add b");
    git(directory, "switch", "-c", "second");
    writeFiles(directory, { c: "" });
    await close("Work");
    expect(subjects()).toEqual(["Work", "Add b"]);
    await expectOnly("main", "muster/one", "theirs", "users-new");
  });

  it("finds the agent's commits after it has switched back", async () => {
    const { open, subjects, expectOnly } = project();
    const { directory, close } = await open();
    git(directory, "switch", "-c", "feature");
    commit(directory, { b: "" }, "Add b");
    git(directory, "checkout", "-");
    expect(await close("Work")).toEqual({ branch: "muster/one" });
    expect(subjects()).toEqual(["Add b"]);
    await expectOnly("main", "muster/one");
  });

  it("does not take the branch of another agent, which this one only looked at", async () => {
    const { open, expectOnly } = project();
    const [one, two] = [await open(), await open({ name: "two" })];
    writeFiles(two.directory, { b: "" });
    await two.close("Work");
    git(one.directory, "switch", "muster/two");
    git(one.directory, "checkout", "-");
    expect(await one.close("Review")).toEqual({ branch: null });
    await expectOnly("main", "muster/two");
  });

  it("keeps the files of a repository that the agent made inside it, or in its place", async () => {
    const { open, changes } = project();
    const { directory, close } = await open();
    writeFiles(directory, { "app/index.js": "" });
    git(path.join(directory, "app"), "init");
    fs.rmSync(path.join(directory, ".git"));
    git(directory, "init");
    await close("Work");
    expect(changes()).toBe("A\tapp/index.js");
  });

  it("maps a project in a subfolder to the same subfolder", async () => {
    const { repository, open, changes } = project({ "apps/web/a": "1", ".gitignore": ".env" });
    writeFiles(repository, { "apps/web/.env": "secret" });
    const setup = { copy: [".env"], command: "test -f .env" };
    const worktree = await open({ repository: path.join(repository, "apps/web"), setup });
    writeFiles(worktree.directory, { a: "2" });
    await worktree.close("Work");
    expect(changes()).toBe("M\tapps/web/a");
  });

  it("works eight at a time", async () => {
    const { open, changes, expectOnly } = project();
    const names = [..."abcdefgh"];
    await Promise.all(
      names.map(async (name) => {
        const worktree = await open({ name });
        writeFiles(worktree.directory, { [name]: name });
        await worktree.close(name);
        expect(changes(`muster/${name}`)).toBe(`A\t${name}`);
      }),
    );
    await expectOnly("main", ...names.map((name) => `muster/${name}`));
  });

  it("leaves the user's own worktrees alone, even one whose folder is away", async () => {
    const { repository, open } = project();
    const own = path.join(scratchFolder(), "own");
    git(repository, "worktree", "add", own);
    fs.renameSync(own, `${own}-away`);
    await (await open()).close("Work");
    expect(git(repository, "worktree", "list")).toContain(own);
  });

  it.each([
    ["has checked out", ["switch", "-c", "muster/one"]],
    ["has blocked", ["branch", "muster"]],
  ])("takes another name for a branch that the user %s", async (_how, command) => {
    const { repository, open, changes } = project();
    const worktree = await open();
    git(repository, ...command);
    writeFiles(worktree.directory, { b: "" });
    const { branch } = await worktree.close("Work");
    expect(branch).toMatch(/^muster-one-/);
    expect([changes(branch), changes("HEAD")]).toEqual(["A\tb", ""]);
  });

  it("is refused, with the reason, without git or its commit", async () => {
    const { open, expectOnly } = project();
    await expect(open({ repository: scratchFolder() })).rejects.toThrow("not a git repository");
    await expect(open({ baseCommit: "f".repeat(40) })).rejects.toThrow("is not in");
    await expect(open({ branch: "a..b" })).rejects.toThrow("cannot be the name");
    await expectOnly("main");
  });
});

it("a large worktree's files serve the next one, with nothing left of what happened to them", async () => {
  const many = Object.fromEntries(Array.from({ length: 450 }, (_, index) => [`src/file-${index}.txt`, "1"]));
  const { repository, open } = project({
    ...many,
    "a.txt": "1",
    hidden: "1",
    gone: "1",
    ".gitignore": ".env",
  });
  const birthOf = ({ directory }) => fs.statSync(path.join(directory, "src/file-0.txt")).birthtimeMs;
  const first = await open();
  const born = birthOf(first);
  git(first.directory, "update-index", "--assume-unchanged", "hidden");
  writeFiles(first.directory, { hidden: "2", ".env": "secret", "src/.git/HEAD": "", "new/file": "" });
  fs.rmSync(path.join(first.directory, "gone"));
  fs.chmodSync(path.join(first.directory, "src/file-1.txt"), 0o755);
  await first.close("Work");

  commit(repository, { "a.txt": "later" }, "Later");
  const second = await open({ name: "two", baseCommit: "HEAD" });
  expect(birthOf(second)).toBe(born);
  const listing = (root: string) =>
    fs
      .readdirSync(root, { recursive: true })
      .filter((name) => !/^\.git(\/|$)/.test(name))
      .sort();
  expect(listing(second.directory)).toEqual(listing(repository));
  expect(["hidden", "a.txt"].map((file) => read(second.directory, file))).toEqual(["1", "later"]);
  expect(await second.close("Nothing")).toEqual({ branch: null });

  commit(repository, { ".gitattributes": "* text eol=crlf" }, "Other line endings");
  expect(birthOf(await open({ name: "three", baseCommit: "HEAD" }))).not.toBe(born);
});

describe("the set-up of a worktree", () => {
  const setup = {
    copy: ["node_modules/", ".env*", "config", "absent"],
    command: "cat .env node_modules/dep/index.js config/local > built && echo 2 > lock",
  };

  function buildable() {
    const built = project({ ".gitignore": "node_modules\n", lock: "1", "config/shared": "1" });
    const files = {
      "node_modules/dep/index.js": "B",
      ".env": "A",
      "config/local": "C",
      "config/shared": "2",
    };
    writeFiles(built.repository, files);
    return built;
  }

  it("copies and builds, and none of that counts as work", async () => {
    const { open, expectOnly } = buildable();
    const { directory, close } = await open({ setup });
    expect([read(directory, "built"), read(directory, "config/shared")]).toEqual(["ABC", "1"]);
    writeFiles(directory, { ".env": "changed" });
    expect(await close("Work")).toEqual({ branch: null });
    await expectOnly("main");
  });

  it("stays out of the branch's history even when the agent commits everything", async () => {
    const { open, changes, subjects } = buildable();
    const { directory, close } = await open({ setup });
    commit(directory, { feature: "" }, "Everything");
    await close("Work");
    expect([changes(), subjects()]).toEqual(["A\tfeature", ["Work"]]);
  });

  it("does not hide what the agent changed after it", async () => {
    const { open, changes } = buildable();
    const { directory, close } = await open({ setup });
    writeFiles(directory, { lock: "3" });
    await close("Work");
    expect(changes()).toBe("M\tlock");
  });

  it("never copies a data folder that lies in the project, nor what lies outside it", async () => {
    const repository = scratchRepository();
    writeFiles(repository, { "state/cache": "" });
    const { open } = project({}, repository, { MUSTER_HOME: path.join(repository, "state/muster") });
    const { directory } = await open({ setup: { copy: ["state"], command: "git status" } });
    expect(fs.readdirSync(path.join(directory, "state"))).toEqual(["cache"]);
    await expect(open({ name: "two", setup: { copy: ["../x"] } })).rejects.toThrow("outside the repository");
  });

  it("fails with its output, and leaves nothing behind", async () => {
    const { open, expectOnly } = project();
    const command = "touch half; echo no such package >&2; exit 7";
    await expect(open({ setup: { command } })).rejects.toThrow(/exit code 7[^]*no such package/);
    await expectOnly("main");
  });

  it("can be stopped", async () => {
    const [{ open, expectOnly }, sleep, stop] = [project(), sleeper(), new AbortController()];
    const opening = open({ setup: { command: sleep.command }, signal: stop.signal });
    await expect.poll(sleep.running).toBe(1);
    stop.abort();
    await expect(opening).rejects.toThrow("aborted");
    await expectOnly("main");
  });
});

describe("after a crash", () => {
  it("the same call finds the worktree with its edits, and does not set it up again", async () => {
    const { open } = project();
    const setup = { command: "echo once >> log" };
    writeFiles((await open({ setup })).directory, { b: "edit" });
    const { directory } = await open({ setup });
    expect([read(directory, "b"), read(directory, "log")]).toEqual(["edit", "once\n"]);
  });

  it("a sweep keeps the one changed worktree of three, and the agent can go on from its branch", async () => {
    const { platform, open, changes, expectOnly } = project();
    const [one] = await Promise.all(["one", "two", "three"].map((name) => open({ name })));
    writeFiles(one.directory, { b: "edit" });
    expect(await jobsWithWorktrees(platform.env)).toEqual(["run_1"]);
    expect(await sweepWorktrees(platform, "run_2")).toEqual([]);
    expect(await sweepWorktrees(platform, "run_1")).toEqual([{ name: "one", branch: "muster/one" }]);
    await expectOnly("main", "muster/one");

    expect(await (await open()).close("Nothing new")).toEqual({ branch: "muster/one" });
    const again = await open();
    writeFiles(again.directory, { c: "" });
    await again.close("More");
    expect(changes()).toBe("A\tb\nA\tc");
  });

  it("a worktree whose folder was deleted is made anew", async () => {
    const { platform, open, expectOnly } = project();
    await open();
    fs.rmSync(path.join(platform.env.home, "worktrees"), { recursive: true });
    expect(await (await open()).close("Work")).toEqual({ branch: null });
    await expectOnly("main");
  });

  it("work that cannot be committed stays on disk", async () => {
    const { platform, repository, open } = project();
    const { directory } = await open();
    writeFiles(directory, { b: "edit" });
    fs.rmSync(path.join(repository, ".git"), { recursive: true });
    expect(await sweepWorktrees(platform, "run_1")).toEqual([]);
    expect(read(directory, "b")).toBe("edit");
    expect(platform.log.warn).toHaveBeenCalledOnce();
  });
});
