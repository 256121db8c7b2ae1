import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { apiRouter } from "@/server/api/router";
import { gateObjection } from "@/server/core/findings/finding";
import { projectForFolder } from "@/server/projects/add-project";
import { commandLine } from "@/test/support/cli";
import { startGitHub } from "@/test/support/github";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { badRequest, createLatch, submitAnswer } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { script, setUpRuns } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";
import { setUpTools } from "@/test/support/workflow-tools";

const REVIEW = `const files = ["a.js", "b.js"];
const schema = { type: "object", properties: { findings: { type: "array", items: { type: "object" } } } };
const reviews = await parallel(files.map((file) => () => agent(file, { label: "review " + file, schema })));
return { findings: files.flatMap((file, i) => (reviews[i]?.findings ?? []).map((each) => ({ file, ...each }))) };`;

const INJECTION = { line: 1, severity: "high", title: "SQL injection in the query" };
const LEAK = { line: 1, severity: "low", title: "The handle is never closed" };

async function setUp(variables = {}) {
  const said: Record<string, object[] | null> = { "a.js": [INJECTION], "b.js": [LEAK] };
  const scene = await setUpTools({
    variables,
    files: { "a.js": "query(input);\n", "b.js": "open(file);\n" },
    respond: ({ prompt }) => (said[prompt] ? submitAnswer({ findings: said[prompt] }) : badRequest("No")),
  });
  const { findings } = apiRouter.createCaller(scene.ctx);
  const list = async ({ id }) => (await findings.list({ id })).findings;
  const states = async (run) => (await list(run)).map(({ file, state }) => `${file} ${state}`);
  const review = async (proposal = {}) =>
    scene.finish((await scene.propose(REVIEW, { approve: true, ...proposal })).id);
  const returning = (result: unknown) => scene.run(`return ${JSON.stringify(result)};`);
  return { ...scene, said, findings, list, states, review, returning };
}

describe("findings", () => {
  it("are called fixed when the only failed call is one that a retry made needless", async () => {
    const latch = createLatch();
    const { ctx, run, start, read, finish, timesAsked } = await setUpRuns({
      respond({ prompt }) {
        if (prompt === "slow") return latch.opened.then(() => prompt);
        const fails = prompt === "check null" || (prompt === "find" && timesAsked(prompt) === 1);
        return fails ? badRequest() : prompt;
      },
    });
    await run(`return ${JSON.stringify([{ file: "a.js", ...LEAK }])};`);
    const id = await start(`const checked = agent("find").then((found) => agent("check " + found));
      await Promise.all([checked, agent("slow")]);
      return { findings: [] };`);
    await expect.poll(async () => (await read(id)).agents.failed).toBe(2);
    await apiRouter.createCaller(ctx).runs.retryAgent({ id, agent: "find" });
    await expect.poll(() => timesAsked("find")).toBe(2);
    latch.open();
    expect(await finish(id)).toMatchObject({ status: "completed", findings: { total: 0, fixed: 1 } });
  });

  it("are followed from run to run, and a partial run calls none fixed", async () => {
    const { said, review, resume, list, states, findings, directory, ctx, tool } = await setUp();
    const first = await review();
    expect(first.findings).toEqual({ total: 2, new: 2, fixed: 0 });
    const [injection] = await list(first);
    expect(injection.agent.label).toBe("review a.js");

    writeFiles(directory, { "a.js": "// Above\r\n\r\n  query(input);\r\n" });
    said["a.js"] = [
      { ...INJECTION, line: 3, title: "The query allows SQL injection" },
      { ...LEAK, line: 3 },
    ];
    said["b.js"] = null;
    const partial = await review();
    expect([partial.status, partial.findings]).toEqual(["partial", { total: 2, new: 1, fixed: 0 }]);
    expect(gateObjection(partial.status, await list(partial), "critical")).toMatch(/did not complete/);
    expect((await findings.comment({ id: partial.id })).text).toMatch(/Partial.*calls none fixed/);

    said["b.js"] = [];
    const second = await resume(partial.id);
    expect(second.findings).toEqual({ total: 2, new: 1, fixed: 1 });
    expect(await states(second)).toEqual(["a.js open", "a.js new", "b.js fixed"]);
    expect(await findings.code({ id: second.id, findingId: injection.id })).toEqual({
      firstLine: 1,
      lines: ["// Above", "", "  query(input);"],
    });
    expect((await tool("findings", { id: second.id, state: "fixed" })).data.findings).toMatchObject([
      { file: "b.js" },
    ]);

    expect((await review({ args: { a: 1, b: 2 } })).findings).toEqual({ total: 2, new: 2, fixed: 0 });
    expect((await review({ args: { b: 2, a: 1 } })).findings).toEqual({ total: 2, new: 0, fixed: 0 });

    // As a release that did not follow findings left its runs.
    await ctx.db.runFindings.deleteMany();
    expect(await states(first)).toEqual(["a.js new", "b.js new"]);
    expect((await review()).findings).toEqual({ total: 2, new: 0, fixed: 0 });
  });

  it("keep a model's text and paths harmless in every format", async () => {
    const { returning, findings, list, directory, ctx, run } = await setUp();
    const outside = path.join(scratchFolder({ "private.txt": "private\n" }), "private.txt");
    fs.symlinkSync(outside, path.join(directory, "link.txt"));
    const key = `ghp_${"a1B2".repeat(9)}`;
    const title = `=SUM(1) @team | </table> ${key}`;
    const files = [outside, "link.txt", "my [x] (é).js", "token.ts"];
    const { id } = await returning(files.map((file) => ({ file, line: 1, title, votes: 3 })));
    for (const finding of await list({ id }))
      expect(await findings.code({ id, findingId: finding.id })).toBeNull();

    const csv = (await findings.export({ id, format: "csv" })).split("\n");
    expect(csv[0]).toMatch(/^id,state,severity,file,line,.*,votes$/);
    expect(csv[2]).toContain(`,new,,link.txt,1,,'${title},`);
    const { results } = JSON.parse(await findings.export({ id, format: "sarif" })).runs[0];
    expect(results[2].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: "my%20%5Bx%5D%20%28%C3%A9%29.js", uriBaseId: "%SRCROOT%" },
      region: { startLine: 1 },
    });
    const { text } = await findings.comment({ id });
    const { shares } = apiRouter.createCaller(ctx);
    const shared = (details: boolean) => shares.preview({ subjectId: id, details });
    for (const secret of [key, outside])
      expect(text + JSON.stringify(await shared(true))).not.toContain(secret);
    expect(JSON.stringify(await shared(true))).toContain('"state":"new"');
    expect(JSON.stringify(await shared(false))).not.toContain("link.txt");
    expect(text).toContain("| token.ts:1 |");
    expect(text).not.toMatch(/@team|<\/table>|127\.0\.0\.1/);

    const many = await run(
      `return Array.from({ length: 2000 }, (_, i) => ({ file: "f" + i, severity: i === 1999 ? "high" : "low", title: "長<".repeat(40) }));`,
    );
    const long = (await findings.comment({ id: many.id })).text;
    expect(Buffer.byteLength(long)).toBeLessThan(65_000);
    expect(long).toMatch(
      /2,000 open findings[^]*\| high \| f1999 [^]*more findings did not fit[^]*Fixed \(4\)/,
    );
  });

  it("are linked from the repository's root, for a project in a subfolder", async () => {
    const { ctx, directory, propose, finish, findings, list } = await setUp();
    writeFiles(directory, { "web/page.js": "show();\n", "web/web/own.js": "own();\n" });
    const { id: projectId } = await projectForFolder(ctx, path.join(directory, "web"), true);
    const files = ["../a.js", "page.js", "web/page.js", "web/own.js"];
    const result = JSON.stringify(files.map((file) => ({ file, line: 1, title: file })));
    const { id, commit } = await finish(
      (await propose(`return ${result};`, { projectId, approve: true })).id,
    );
    expect((await list({ id })).map(({ file }) => file)).toEqual([
      "../a.js",
      "page.js",
      "page.js",
      "web/own.js",
    ]);

    const fromRoot = ["a.js", "web/page.js", "web/page.js", "web/web/own.js"];
    const { results } = JSON.parse(await findings.export({ id, format: "sarif" })).runs[0];
    expect(results.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri)).toEqual(
      fromRoot,
    );
    const { text } = await findings.comment({ id, repositoryUrl: "https://github.invalid/acme/shop" });
    expect(text.match(/(?<=\/blob\/)[^#]+/g)).toEqual(fromRoot.map((file) => `${commit}/${file}`));
  });

  it("gate, export and comment from the command line", async () => {
    const github = await startGitHub();
    const { directory, variables, measure, ctx, run } = await setUpMeasuring();
    const muster = commandLine(directory, { ...variables, ...github.variables });
    writeFiles(directory, {
      "gate.js": script(`return [{ path: "README.md", severity: "Medium", title: "Stale" }];`),
    });
    const gated = await muster("run", "gate.js", "--yes", "--fail-on", "MEDIUM");
    expect([gated.status, gated.json.status, gated.json.findings]).toEqual([
      1,
      "completed",
      { total: 1, new: 1, fixed: 0 },
    ]);
    expect((await muster("wait", gated.json.id, "--fail-on", "high")).status).toBe(0);
    expect((await muster("show", gated.json.id, "--format", "sarif")).json.runs[0].results).toMatchObject([
      { level: "warning" },
    ]);

    const [good, bad] = [await measure(workflowMd("`true`")), await measure(workflowMd("`false`"))];
    const { findings } = apiRouter.createCaller(ctx);
    expect((await findings.comment({ id: bad.id })).text).toMatch(
      /^### .*: 0 of \d+ passed[^]*\| Failure \|/,
    );
    expect((await muster("comment", good.id, bad.id, "--pr", "7")).json.action).toBe("created");
    expect(github.comments[0].body).toMatch(/\| Success rate \| 100%.*\| 0%/);

    const other = await run(`return { total: 2, routes: [{ route: "/a", ok: true }, { route: "-b" }] };`);
    expect(await findings.export({ id: other.id, format: "csv" })).toBe("route,ok\n/a,true\n'-b,\n");
    const failed = await run(`throw new Error("No");`);
    await expect(findings.export({ id: failed.id, format: "sarif" })).rejects.toThrow("no result");
  });
});

describeOnEachDatabase("findings", (databaseVariables) => {
  it("are compared only on one branch, and stay dismissed on all", async () => {
    const { said, review, list, states, findings, directory, ctx } = await setUp(await databaseVariables());
    git(directory, "branch", "one");
    git(directory, "branch", "two");
    const on = (ref: string) => review({ options: { ref } });
    const first = await on("one");
    const target = { id: first.id, findingId: (await list(first))[0].id };
    const asAgent = apiRouter.createCaller({ ...ctx, actor: { ...ctx.actor, kind: "agent" } });
    await expect(asAgent.findings.dismiss({ ...target, reason: "No" })).rejects.toThrow("An agent cannot");
    await expect(findings.dismiss({ ...target, reason: " " })).rejects.toThrow("Give a reason");
    expect(gateObjection("completed", await list(first), "high")).toBe("1 open finding is high or worse.");
    await findings.dismiss({ ...target, reason: "The input is a constant" });
    expect(gateObjection("completed", await list(first), "high")).toBeNull();
    expect(await ctx.db.auditEntry.count({ where: { action: "finding.dismiss" } })).toBe(1);

    said["a.js"] = [];
    expect((await on("two")).findings).toEqual({ total: 1, new: 1, fixed: 0 });
    said["a.js"] = [{ ...INJECTION, title: "The query allows SQL injection" }];
    const back = await on("two");
    expect(back.findings).toEqual({ total: 2, new: 0, fixed: 0 });
    expect(await states(back)).toEqual(["b.js open", "a.js dismissed"]);
    const [, suppressed] = JSON.parse(await findings.export({ id: back.id, format: "sarif" })).runs[0]
      .results;
    expect(suppressed.suppressions).toMatchObject([{ justification: "The input is a constant" }]);
    await findings.reopen(target);
    expect(await states(back)).toEqual(["a.js new", "b.js open"]);
  });
});
