import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { apiRouter } from "@/server/api/router";
import { detectSandbox } from "@/server/platform/command-sandbox";
import { updateProject } from "@/server/projects/update-project";
import { eraseExpiredRuns } from "@/server/runs/retention";
import { commandLine } from "@/test/support/cli";
import { agentsWriting, lines, storeRunWithBranches, writing } from "@/test/support/merges";
import { callTool, createLatch } from "@/test/support/model-server";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";
import { setUpTools } from "@/test/support/workflow-tools";
import { driveToEnd } from "@/worker/drivers/drive-job";

const FILES = { "a.txt": lines("Title", "=======", "a"), "b.txt": lines("b"), "c.txt": lines("c") };
const titled = (text: string) => ({ "a.txt": lines("Title", "=======", text) });
const CHECK = "! grep -r BROKEN --include=*.txt .";
const BINARY = Buffer.from([0, 255, 1, 254]);

async function setUp(options: Parameters<typeof setUpTools>[0] = {}) {
  const tools = await setUpTools({ files: FILES, worker: false, ...options });
  const { ctx, directory } = tools;
  const api = apiRouter.createCaller(ctx);
  const drive = (id: string, signal = new AbortController().signal) =>
    driveToEnd(ctx, id, { durationMs: null, drain: signal, halt: signal, isForeground: true });
  return {
    ...{ ...tools, api, drive },
    store: (changes: Parameters<typeof storeRunWithBranches>[1]) => storeRunWithBranches(tools, changes),
    async merge(runId: string, proposal: object = {}) {
      const { id } = await api.merges.propose({ runId, ...proposal });
      await drive(id);
      return api.merges.get({ id });
    },
    text: (file: string) => fs.readFileSync(path.join(directory, file), "utf8"),
    branches: (folder = directory) => git(folder, "branch", "--format=%(refname:short)").split("\n"),
  };
}

describe("a merge", () => {
  it("needs no approval when it runs nothing, names conflicts, and leaves the checkout alone", async () => {
    const { api, ctx, directory, store, merge, drive, text, tool } = await setUp();
    const runId = await store({
      ...{ one: titled("one"), two: titled("two"), image: { "logo é.png": BINARY, "b.txt": null } },
      ...{ failed: { "c.txt": "half" }, unwanted: { "d.txt": "d" } },
    });
    await ctx.db.agentCall.updateMany({ where: { label: "failed" }, data: { status: "failed" } });
    writeFiles(directory, { "c.txt": "my own work" });
    const checkout = () => git(directory, "status", "--porcelain=v2", "--branch");
    const before = checkout();

    const merged = await merge(runId, { except: ["unwanted"] });
    expect(merged).toMatchObject({
      ...{ status: "partial", merged: ["one", "image"], conflicts: ["two"], rejected: [] },
      ...{ unavailable: ["failed"], excluded: ["unwanted"], checks: [] },
    });
    expect(merged.changes[1].note).toBe("It conflicts with one in a.txt.");
    expect(git(directory, "log", "--format=%s", `main..${merged.branch}`)).toBe("demo: image\ndemo: one");
    expect(checkout()).toBe(before);

    const copy = scratchFolder(FILES);
    const patch = path.join(scratchFolder(), "merge.patch");
    fs.writeFileSync(patch, (await api.merges.patch(merged)).base64, "base64");
    git(copy, "apply", patch);
    expect(fs.readFileSync(path.join(copy, "logo é.png"))).toEqual(BINARY);

    git(directory, "branch", "next", merged.branch);
    expect(await merge(runId, { only: ["failed"], into: "next" })).toMatchObject({
      status: "completed",
      branch: "next",
    });
    expect(git(directory, "rev-parse", "next^")).toBe(merged.commit);
    for (const [proposal, refusal] of [
      [{ into: "main" }, "main is checked out"],
      [{ into: "--force" }, "cannot be the name"],
      [{ into: "@{-1}" }, "cannot be the name"],
      [{ into: "next/more" }, "beside next"],
      [{ only: ["three"] }, 'no change "three"'],
      [{ only: [] }, "None of this run's changes"],
    ])
      await expect(api.merges.propose({ runId, ...proposal })).rejects.toThrow(refusal);

    // What an agent proposes waits for a person, and the branch is checked out by then.
    const { data } = await tool("merge", { id: runId, only: ["unwanted"], into: "next" });
    expect(data).toMatchObject({ status: "awaiting-approval" });
    const tip = git(directory, "rev-parse", "next");
    git(directory, "worktree", "add", scratchFolder(), "next");
    await api.merges.approve(data);
    await drive(data.id);
    expect((await tool("status", data)).text).toContain("next was moved or checked out meanwhile");
    expect(git(directory, "rev-parse", "next")).toBe(tip);

    expect((await api.merges.adopt(merged)).changedFiles).toEqual(["a.txt", "b.txt", "logo é.png"]);
    expect([text("a.txt"), text("c.txt")]).toEqual([titled("one")["a.txt"], "my own work"]);
  });

  it("follows a rename, and names a file that is deleted or is a folder on the other side", async () => {
    const { directory, store, merge } = await setUp();
    const merged = await merge(
      await store({
        ...{
          rename: { "a.txt": null, "z.txt": FILES["a.txt"], "b.txt": null, d: "file" },
          edit: titled("edit"),
        },
        ...{ late: { "b.txt": "late" }, folder: { "d/x": "x" } },
      }),
    );
    expect(git(directory, "show", `${merged.branch}:z.txt`)).toMatch(/edit$/);
    expect(merged.changes.slice(2).map(({ note }) => note)).toEqual([
      "It conflicts with rename in b.txt.",
      "It conflicts with rename in d.",
    ]);
  });

  it("checks once when all is well, in the sandbox, and otherwise finds the change or the base at fault", async () => {
    const { ctx, api, project, directory, store, merge, branches } = await setUp({
      variables: { MY_SECRET: "kept back" },
    });
    const runId = await store({
      a: titled("A"),
      b: { "b.txt": "BROKEN" },
      c: { "c.txt": "C" },
      b2: { "b.txt": "B" },
    });
    const own = branches();
    expect(await api.merges.propose({ runId, check: CHECK })).toMatchObject({ status: "awaiting-approval" });

    const outside = path.join(directory, "escaped");
    const confined = (await detectSandbox(ctx.env)).isActive ? ` && ! touch ${outside}` : "";
    const well = await merge(runId, {
      approve: true,
      except: ["b"],
      check: `${CHECK} && test -z "$MY_SECRET"${confined}`,
    });
    expect(well).toMatchObject({ status: "completed", merged: ["a", "c", "b2"], checks: [{ passed: true }] });

    const found = await merge(runId, { approve: true, check: CHECK });
    expect(found).toMatchObject({
      status: "partial",
      merged: ["a", "c", "b2"],
      rejected: ["b"],
      conflicts: [],
    });
    expect(found.changes[1].output).toBe("./b.txt:BROKEN");

    const hopeless = await merge(runId, { approve: true, check: "echo no tests here; exit 7" });
    expect(hopeless).toMatchObject({
      status: "failed",
      branch: null,
      rejected: [],
      checks: [{}, { changes: 0 }],
    });
    expect(hopeless.baseOutput).toBe("no tests here");
    expect(hopeless.reason).toMatch(/already fails on the base[^]*merge without a check[^]*code 7/);
    expect(hopeless.reason).toContain(`printed with them in ${hopeless.checks[0].runId}`);
    expect(branches()).toEqual([...own, well.branch, found.branch].sort());
    expect(git(directory, "worktree", "list").split("\n")).toHaveLength(1);

    await updateProject(ctx, { id: project.id, settings: { retentionDays: 1 } });
    await ctx.db.merge.updateMany({ data: { endedAt: new Date(0) }, where: { startedAt: { not: null } } });
    await eraseExpiredRuns(ctx);
    expect([await ctx.db.merge.count(), await ctx.db.run.count()]).toEqual([1, 1]);
  });

  it("has an agent resolve conflicts once each, refuses markers, and stops paying at its cap", async () => {
    const [isAsked, leaving] = [createLatch(), new AbortController()];
    const { ctx, api, model, directory, store, merge, drive } = await setUp({
      async respond({ prompt, turn, closed }) {
        const usage = { costUsd: 1 };
        if (turn > 1) return { text: "Done.", usage };
        const isSloppy = prompt.includes('"sloppy"');
        if (isSloppy && !leaving.signal.aborted) {
          isAsked.open();
          await new Promise((resolve) => closed.addEventListener("abort", resolve));
        }
        const edit = isSloppy
          ? lines("Title", "=======", "both", "=======", "sloppy")
          : titled("both")["a.txt"];
        return { ...callTool("write_file", { path: "a.txt", content: edit }), usage };
      },
    });
    const runId = await store({
      ...{ one: { ...titled("one"), "x.png": BINARY }, two: titled("two"), sloppy: titled("sloppy") },
      image: { "x.png": Buffer.from([0, 1]) },
    });
    const { id } = await api.merges.propose({ runId, resolve: true, check: CHECK, approve: true });
    const first = drive(id, leaving.signal);
    await isAsked.opened;
    leaving.abort();
    await first;
    await drive(id);

    const merged = await api.merges.get({ id });
    expect(merged).toMatchObject({
      merged: ["one", "two"],
      conflicts: ["sloppy", "image"],
      checks: [{}, {}],
    });
    expect(merged.changes.map(({ note }) => note)).toEqual([
      null,
      "An agent resolved its conflict in a.txt.",
      expect.stringContaining("left conflict markers in a.txt"),
      expect.stringContaining("A binary file cannot be merged"),
    ]);
    expect(git(directory, "show", `${merged.branch}:a.txt`)).toMatch(/\nboth$/);
    expect(model.requests.filter(({ prompt }) => prompt.includes('"two"'))).toHaveLength(2);
    expect(await ctx.db.spend.findMany({ where: { parentId: id, costUsd: { gt: 0 } } })).toMatchObject([
      { personName: "Test admin" },
      { personName: "Test admin" },
    ]);

    const capped = await merge(runId, { resolve: true, approve: true, options: { maxCostUsd: 2 } });
    expect(capped).toMatchObject({ merged: ["one", "two"], caps: { spentUsd: 2 } });
    expect(capped.changes[2].note).toContain("reached its cost cap");
  });

  it("resolves conflicts for a check that passes only with them", async () => {
    const { model, store, merge } = await setUp({
      respond: ({ turn }) =>
        turn > 1 ? "Done." : callTool("write_file", { path: "a.txt", content: titled("both")["a.txt"] }),
    });
    const runId = await store({ one: titled("one"), two: titled("two") });
    const needing = (word: string) =>
      merge(runId, { resolve: true, approve: true, check: `cat a.txt; grep -q ${word} a.txt` });
    const checks = [{ changes: 1 }, { changes: 0 }, { changes: 2 }];
    expect(await needing("both")).toMatchObject({
      status: "completed",
      merged: ["one", "two"],
      checks,
      baseOutput: null,
    });
    expect(model.requests).toHaveLength(2);

    expect(await needing("neither")).toMatchObject({
      ...{ status: "failed", branch: null, checks },
      reason: expect.stringContaining("already fails on the base"),
    });
  });
});

it("muster merge needs no --yes and exits with 1 for a conflict, and muster clean does need it", async () => {
  const { directory, variables, store, branches } = await setUp();
  const id = await store({ one: titled("one"), two: titled("two") });
  const muster = commandLine(directory, variables);
  expect(await muster("merge", id, "--into", "all")).toMatchObject({
    status: 1,
    json: { branch: "all", merged: ["one"], conflicts: ["two"], rejected: [] },
  });
  expect(await muster("clean", id)).toMatchObject({
    status: 3,
    json: { deleted: false, branches: [{}, {}] },
  });
  expect(branches()).toHaveLength(4);
});

describe("a run's changes", () => {
  it("are adopted around uncommitted work, and stay readable once cleaned", async () => {
    const { api, directory, store, text, branches } = await setUp();
    const large = "a line of text\n".repeat(100_000);
    const id = await store({
      one: { ...titled("one"), "[x].txt": "x" },
      two: titled("two"),
      big: { "big.txt": large, "c.txt": "C" },
    });
    const { changes } = await api.changes.list({ id });
    expect(changes[0].files).toEqual([
      { path: "[x].txt", added: 1, removed: 0 },
      { path: "a.txt", added: 1, removed: 1 },
    ]);
    const diffOf = (change: number, path: string) =>
      api.changes.diff({ id, branch: changes[change].branch, path });
    expect((await diffOf(2, "big.txt")).isTruncated).toBe(true);
    expect(await diffOf(2, "c.txt")).toMatchObject({
      isTruncated: false,
      patch: expect.stringContaining("+C"),
    });
    const shown = await diffOf(0, "a.txt");

    writeFiles(directory, { "c.txt": "mine" });
    await expect(api.changes.adopt({ id })).rejects.toThrow("(c.txt), so nothing was changed");
    expect(git(directory, "status", "--porcelain")).toBe("M c.txt");
    expect(await api.changes.adopt({ id, except: ["big"] })).toMatchObject({
      ...{ changedFiles: ["[x].txt", "a.txt"], merged: ["one"], conflicts: ["two"] },
    });
    expect([text("c.txt"), git(directory, "diff", "--cached")]).toEqual(["mine", ""]);

    git(directory, "worktree", "add", scratchFolder(), changes[1].branch);
    expect((await api.changes.clean({ id })).kept).toMatchObject([{ reason: "It is checked out." }]);
    expect(branches()).toEqual(["main", changes[1].branch]);
    expect(await diffOf(0, "a.txt")).toEqual(shown);
    expect((await api.changes.list({ id })).changes[0]).toEqual({ ...changes[0], isGone: true });
  });

  it("are not adopted over an ignored file, be it in the place of a folder or inside one", async () => {
    const { api, directory, store, text } = await setUp({ files: { "docs/old.md": "old" } });
    const id = await store({
      out: { "out/page.html": "page" },
      docs: { "docs/old.md": null, docs: "one file" },
    });
    writeFiles(directory, { ".git/info/exclude": "out\n*.key\n", out: "mine", "docs/my.key": "key" });

    await expect(api.changes.adopt({ id, only: ["out"] })).rejects.toThrow("(out), so nothing");
    await expect(api.changes.adopt({ id, only: ["docs"] })).rejects.toThrow("(docs/my.key), so nothing");
    expect([text("out"), text("docs/my.key")]).toEqual(["mine", "key"]);
    for (const file of ["out", "docs/my.key"]) fs.rmSync(path.join(directory, file));
    await api.changes.adopt({ id });
    expect([text("out/page.html"), text("docs")]).toEqual(["page", "one file"]);
  });

  it("stay while a rerun shares them or someone has added to them, and merge across a new commit", async () => {
    const { api, directory, propose, drive, merge, branches } = await setUp({ respond: writing });
    const body = agentsWriting({ b: ["b.txt", "B"], c: ["c.txt", "C"] });
    const run = async (proposal: object = {}) => {
      const { id } = await propose(body, { approve: true, ...proposal });
      await drive(id);
      return id;
    };
    const first = await run();
    writeFiles(directory, titled("later"));
    git(directory, "commit", "--all", "--message", "Later");
    const second = await run({ from: first });
    const [, b, c] = branches();

    expect(await api.changes.clean({ id: first })).toMatchObject({ branches: [], kept: [{}, {}] });
    const merged = await merge(second);
    expect(git(directory, "diff", "--name-only", "main", merged.branch)).toBe("b.txt\nc.txt");

    git(directory, "switch", c);
    // As many lines differ as before.
    writeFiles(directory, { "c.txt": "mine" });
    git(directory, "add", "--all");
    git(directory, "commit", "--message", "Mine");
    git(directory, "switch", "main");
    expect(await api.changes.clean({ id: second })).toMatchObject({
      branches: [{ branch: b }],
      kept: [{ branch: c, reason: expect.stringContaining("committed to it") }],
    });
  });

  it("are merged, pushed and cleaned at the origin of a git URL", async () => {
    const { api, directory, propose, drive, merge, branches } = await setUp({ respond: writing });
    const origin = scratchFolder();
    git(origin, "clone", "--bare", directory, ".");
    const { id: projectId } = await api.projects.add({ location: `file://${origin}` });
    const { id } = await propose(agentsWriting({ b: ["b.txt", "B"], c: ["c.txt", "C"] }), {
      projectId,
      approve: true,
    });
    await drive(id);
    await expect(api.changes.adopt({ id })).rejects.toThrow("is a git URL");
    expect(await api.merges.propose({ runId: id, into: "main" })).toMatchObject({
      status: "awaiting-approval",
    });

    const [whole, part] = [await merge(id), await merge(id, { only: ["c"] })];
    expect(whole).toMatchObject({ status: "completed", pushedTo: whole.branch });
    await api.merges.push({ id: whole.id, branch: "main" });
    await expect(api.merges.push({ id: part.id, branch: "main" })).rejects.toThrow("rejected");
    expect(git(origin, "rev-parse", "main")).toBe(whole.commit);

    await api.changes.clean({ id });
    expect(branches(origin)).toEqual(["main", whole.branch, part.branch].sort());
  });
});
