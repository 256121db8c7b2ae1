import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { grantsSchema, worktreeSetupSchema } from "@/server/core/project-settings";
import { missingSubmodules } from "@/server/platform/submodules";
import { commandPlatform, hasSandbox, toolCaller } from "@/test/support/commands";
import { git, scratchRepository, writeFiles } from "@/test/support/scratch";
import { openWorktree } from "@/worker/agents/worktree";

/** Opens worktrees of `repository`, each with an agent's shell. */
function opener(repository: string, variables = {}) {
  const platform = commandPlatform(variables);
  return async (name = "one", setup = {}) => {
    const worktree = await openWorktree(platform, {
      ...{ repository, name, baseCommit: git(repository, "rev-parse", "HEAD"), jobId: "run_1" },
      ...{
        branch: `muster/${name}`,
        setup: worktreeSetupSchema.parse(setup),
        grants: grantsSchema.parse({}),
      },
      signal: new AbortController().signal,
    });
    const call = toolCaller(worktree.directory, { platform });
    return { ...worktree, shell: async (command: string) => (await call("shell", { command })).output };
  };
}

describe.each(["on", "off"])("with the sandbox %s, an isolated agent's stash", (sandbox) => {
  function withUsersStash() {
    const repository = scratchRepository({ a: "start\n", "sub/b": "start\n" });
    writeFiles(repository, { a: "mine\n" });
    git(repository, "stash");
    const listed = () => git(repository, "stash", "list", "--format=%H");
    return { repository, listed, before: listed(), open: opener(repository, { MUSTER_SANDBOX: sandbox }) };
  }

  it("is neither the user's nor another agent's", async () => {
    const { open, listed, before } = withUsersStash();
    const [one, two] = [await open(), await open("two")];
    expect(await one.shell("git stash -q; git stash pop; git stash drop; git stash clear; cat a")).toMatch(
      /start$/,
    );
    await one.shell("echo one > a; touch new; git -C sub -c core.abbrev=9 stash -u");
    await two.shell("echo two > a; cd sub; git stash push -m 'my stash'");
    expect(await one.shell("cat a; ls; git show stash@{0}:a")).toBe("start\na\nsub\none");
    expect(await one.shell("git stash pop -q; git stash list; git status --short; cat a")).toBe(
      " M a\n?? new\none",
    );
    expect(await two.shell("git stash pop -q; cat a")).toBe("two");
    expect(await two.close("Work")).toEqual({ branch: "muster/two" });
    expect(listed()).toBe(before);
    if (sandbox === "off" || !hasSandbox) return;
    await one.shell(`PATH=\${PATH#*:}; git stash drop; git stash clear`);
    expect(listed()).toBe(before);
  });
});

it("what an agent left stashed is kept, and is there when it goes on", async () => {
  const repository = scratchRepository({ a: "start\n" });
  const open = opener(repository);
  const first = await open();
  await first.shell("echo 1 > a; git stash; echo 2 > a; git stash");
  const { warnings } = await first.close("Paused");
  expect(warnings.map((text) => git(repository, "show", `${text.split(" ").at(-1)}:a`))).toEqual(["1", "2"]);
  const again = await open();
  expect(await again.shell("git stash drop -q; git stash pop -q; cat a")).toBe("1");
  expect(await again.close("Work")).toEqual({ branch: "muster/one" });
  expect(git(repository, "for-each-ref", "refs/muster", "refs/stash")).toBe("");
});

it("outside a worktree, an agent's git uses the repository's stash", async () => {
  const repository = scratchRepository({ a: "start\n" });
  await toolCaller(repository)("shell", { command: "echo 1 > a; git stash" });
  expect(git(repository, "show", "stash@{0}:a")).toBe("1");
});

describe("submodules", () => {
  const LOCAL = ["-c", "protocol.file.allow=always"];

  function withSubmodule(parent: string, library: string, folder: string) {
    git(parent, ...LOCAL, "submodule", "add", library, folder);
    git(parent, ...LOCAL, "submodule", "update", "--init", "--recursive");
    git(parent, "commit", "-m", "Add a submodule");
    return parent;
  }

  function project() {
    const library = withSubmodule(
      scratchRepository({ a: "library" }),
      scratchRepository({ b: "deep" }),
      "deep",
    );
    const repository = withSubmodule(scratchRepository(), library, "vendor/lib");
    return { repository, own: path.join(repository, "vendor/lib"), open: opener(repository) };
  }

  it("are checked out, and neither they nor what the set-up puts there count as work", async () => {
    const { own, open } = project();
    writeFiles(own, { ".env": "secret" });
    const command = "git submodule update --init && touch vendor/lib/built";
    const worktree = await open("one", { copy: ["vendor/lib/.env"], command });
    expect(await worktree.shell("cd vendor/lib; cat a deep/b .env")).toBe("librarydeepsecret");
    expect([worktree.warnings, await worktree.close("Work")]).toEqual([[], { branch: null }]);
    expect(git(own, "rev-parse", "--show-toplevel")).toBe(own);
  });

  it("keep the work in them on branches of their own, to which the agent's branch points", async () => {
    const { repository, own, open } = project();
    const worktree = await open();
    await worktree.shell("cd vendor/lib; echo 1 > a; git commit -qam Mine; echo 2 > new; echo 3 > deep/b");
    expect(await worktree.close("Work")).toEqual({
      branch: "muster/one",
      warnings: ["vendor/lib/deep", "vendor/lib"].map((name) =>
        expect.stringContaining(`${name} are on its own`),
      ),
    });
    expect(git(own, "log", "-2", "--format=%s", "muster/one")).toBe("Work\nMine");
    expect(git(repository, "status", "--short")).toBe("");

    const again = await open();
    expect(await again.shell("cd vendor/lib; cat a new deep/b")).toBe("1\n2\n3");
    expect(await again.close("Nothing")).toEqual({ branch: "muster/one" });
  });

  it("that the user has not checked out are named, and files written there are kept", async () => {
    const { repository, open } = project();
    git(repository, "submodule", "deinit", "--all");
    expect(await missingSubmodules(repository, "HEAD")).toEqual(["vendor/lib"]);
    const worktree = await open();
    expect(worktree.warnings).toEqual([expect.stringContaining("vendor/lib is empty")]);
    writeFiles(worktree.directory, { "vendor/lib/new": "work" });
    const { warnings } = await worktree.close("Work");
    expect(fs.readFileSync(path.join(/kept in (.+)\.$/.exec(warnings[0])[1], "new"), "utf8")).toBe("work");
  });

  it("are not made of a repository that the agent created and staged", async () => {
    const repository = scratchRepository();
    const worktree = await opener(repository)();
    await worktree.shell(
      "git init -q app; cd app; echo 1 > a; git add a; git commit -qm A; cd ..; git add -A",
    );
    await worktree.close("Work");
    expect(git(repository, "show", "muster/one:app/a")).toBe("1");
  });
});
