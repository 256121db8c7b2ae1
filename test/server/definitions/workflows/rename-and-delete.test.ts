import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { apiRouter } from "@/server/api/router";
import { hashText } from "@/server/definitions/workflows/save-workflow";
import { person } from "@/test/support/platform";
import { script, setUpRuns } from "@/test/support/runs";
import { RARELY } from "@/test/support/schedules";
import { writeFiles } from "@/test/support/scratch";

const FILE = ".openchamber/workflows/demo.js";
const TEXT = script("return 1;");
const RENAMED = script("return 1;", { name: "better" });

async function setUp(files: Record<string, string> = {}) {
  const { ctx, project, directory } = await setUpRuns({ files: { [FILE]: TEXT, ...files }, worker: false });
  const api = apiRouter.createCaller(ctx);
  const projectId = project.id;
  const opened = { projectId, path: FILE, baseHash: hashText(TEXT) };
  const exists = (file = FILE) => fs.existsSync(path.join(directory, file));
  return { ctx, api, projectId, directory, opened, exists };
}

describe("renaming a workflow", () => {
  it("says what history stays behind, which the old name still leads to", async () => {
    const { api, projectId, opened } = await setUp();
    const warningFor = (text: string) =>
      api.workflows.renameWarning({ projectId, name: "demo", script: text });
    expect(await warningFor(RENAMED)).toBeNull();

    await api.runs.propose({ projectId, workflow: { name: "demo" } });
    await api.measurements.propose({ projectId, workflow: { name: "demo" } });
    expect(await warningFor(script("return 2;"))).toBeNull();
    const warning = await warningFor(RENAMED);
    expect(warning).toContain('"better" leaves 1 run, 1 measurement, and 1 version behind under "demo"');

    expect((await api.workflows.update({ ...opened, script: RENAMED })).warnings).toEqual([warning]);
    expect(await api.workflows.get({ projectId, name: "demo" })).toMatchObject({
      runName: "demo",
      source: TEXT,
    });
    expect(await api.workflows.get({ projectId, name: "better" })).toMatchObject({
      path: FILE,
      source: RENAMED,
    });
  });
});

describe("deleting a workflow", () => {
  it("removes its file, keeps its text as a version, and is audited", async () => {
    const broken = ".claude/workflows/broken.js";
    const { api, projectId, opened, exists } = await setUp({ [broken]: "return (;" });
    expect(await api.workflows.delete(opened)).toEqual({ name: "demo", path: FILE });
    await api.workflows.delete({ projectId, path: broken, baseHash: hashText("return (;") });

    expect([exists(), exists(broken)]).toEqual([false, false]);
    expect(await api.workflows.get({ projectId, name: "demo" })).toMatchObject({
      origin: "unsaved",
      source: TEXT,
    });
    expect((await api.workflows.get({ projectId, name: "broken" })).source).toBe("return (;");
    expect(JSON.stringify(await api.team.audit({}))).toContain(`deleted the workflow demo in ${FILE}`);
    await expect(api.workflows.delete(opened)).rejects.toThrow("not among the project's workflows");
  });

  it("refuses a viewer, an agent, another file, a changed file and a scheduled workflow", async () => {
    const { ctx, api, projectId, directory, opened, exists } = await setUp({ "notes.js": TEXT });
    const deleteAs = (actor: object) => apiRouter.createCaller({ ...ctx, actor }).workflows.delete(opened);
    await expect(deleteAs(person("viewer"))).rejects.toThrow("as a viewer");
    await expect(deleteAs({ ...person(), kind: "agent" })).rejects.toThrow("An agent cannot");
    await expect(api.workflows.delete({ ...opened, path: "notes.js" })).rejects.toThrow("not among");

    await api.schedules.add({ projectId, workflow: { name: "demo" }, cron: RARELY });
    await expect(api.workflows.delete(opened)).rejects.toThrow("demo has 1 schedule");
    writeFiles(directory, { [FILE]: script("return 2;") });
    await expect(api.workflows.delete(opened)).rejects.toThrow("has changed on disk");
    expect([exists(), exists("notes.js")]).toEqual([true, true]);
  });
});

describe("in a project that is a git URL", () => {
  it("says that a saved file is only in the clone, and deletes only such a file", async () => {
    const { api, directory, opened } = await setUp();
    const { id: projectId } = await api.projects.add({ location: `file://${directory}` });
    const saved = await api.workflows.save({ projectId, script: RENAMED });
    const [, clone] = /only in the server's clone, (.+), and was not pushed/.exec(saved.warnings[0]);
    expect(fs.readFileSync(path.join(clone, saved.path), "utf8")).toBe(RENAMED);

    await expect(api.workflows.delete({ ...opened, projectId })).rejects.toThrow(
      "Delete it in your own checkout",
    );
    await api.workflows.delete({ projectId, path: saved.path, baseHash: saved.hash });
    expect(fs.readdirSync(path.join(clone, ".openchamber/workflows"))).toEqual(["demo.js"]);
  });
});
