import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { hashText, updateWorkflow } from "@/server/definitions/workflows/save-workflow";
import { savePathFor } from "@/server/definitions/workflows/workflow-file";
import { person } from "@/test/support/platform";
import { script } from "@/test/support/runs";
import { scratchFolder, writeFiles } from "@/test/support/scratch";
import { setUpTools } from "@/test/support/workflow-tools";

const FILE = ".openchamber/workflows/demo.js";
const read = (directory: string, file = FILE) => fs.readFileSync(path.join(directory, file), "utf8");

describe("saving a workflow", () => {
  it("writes a run's script, and replaces other text only when told to, keeping it as a version", async () => {
    const { tool, propose, directory, ctx } = await setUpTools({ worker: false });
    const { id } = await propose("return 1;");
    expect((await tool("save", { id })).data).toEqual({ name: "demo", path: FILE, outcome: "created" });
    expect(read(directory)).toBe(script("return 1;"));
    expect((await tool("save", { id })).data.outcome).toBe("unchanged");

    writeFiles(directory, { [FILE]: script("return 2;") });
    expect((await tool("save", { id })).data.error.code).toBe("conflict");
    expect(read(directory)).toBe(script("return 2;"));

    expect((await tool("save", { id, overwrite: true })).data.outcome).toBe("replaced");
    expect(fs.readdirSync(path.join(directory, ".openchamber/workflows"))).toEqual(["demo.js"]);
    expect(await ctx.db.workflowVersion.count({ where: { hash: hashText(script("return 2;")) } })).toBe(1);
  });

  it("lets one of two saves at once win", async () => {
    const { tool } = await setUpTools({ worker: false });
    const saves = await Promise.all([1, 2].map((n) => tool("save", { script: script(`return ${n};`) })));
    expect(saves.filter(({ isError }) => isError)).toHaveLength(1);
  });

  it("does not silently hide a workflow of the same name in another file", async () => {
    const files = {
      ".openchamber/workflows/zzz.js": script("return 1;"),
      ".claude/workflows/other.js": script("return 1;", { name: "other" }),
    };
    const { tool } = await setUpTools({ files, worker: false });
    expect((await tool("save", { script: script("", { name: "other" }) })).text).toContain(
      ".claude/workflows/other.js",
    );
    expect((await tool("save", { script: script(""), overwrite: true })).data.path).toMatch(/zzz\.js$/);
  });

  it("gives any name a plain file in the folder, where the name finds it again", async () => {
    const names = fc.string({
      unit: fc.oneof(fc.constantFrom("..", "/", "\\", "\0", " "), fc.string({ unit: "binary" })),
    });
    fc.assert(
      fc.property(names, (name) => {
        expect(savePathFor(name)).toMatch(/^\.openchamber\/workflows\/[^./\\\0][^/\\\0]*\.js$/);
        expect(Buffer.byteLength(path.basename(savePathFor(name)))).toBeLessThanOrEqual(255);
      }),
      { seed: 1 },
    );

    const { tool } = await setUpTools({ worker: false });
    const name = "../../out: 100%";
    const saved = await tool("save", { script: script("", { name }) });
    expect(saved.data.path).toBe(".openchamber/workflows/out- 100%.js");
    expect((await tool("propose", { name })).data.workflow).toBe(name);
  });

  it.each([".openchamber", ".openchamber/workflows", FILE])("refuses when %s is a link", async (link) => {
    const { tool, directory } = await setUpTools({ worker: false });
    const outside = scratchFolder();
    fs.mkdirSync(path.dirname(path.join(directory, link)), { recursive: true });
    fs.symlinkSync(link === FILE ? path.join(outside, "demo.js") : outside, path.join(directory, link));

    expect((await tool("save", { script: script(""), overwrite: true })).text).toContain("symbolic link");
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  it("refuses a viewer, and a script that does not load", async () => {
    const { tool, ctx, directory } = await setUpTools({ worker: false });
    const viewer = { ...ctx, actor: person("viewer") };
    expect((await tool("save", { script: script("") }, {}, viewer)).data.error.code).toBe("forbidden");
    expect((await tool("save", { script: script("}") })).data.error.code).toBe("invalid-script");
    expect(fs.existsSync(path.join(directory, ".openchamber"))).toBe(false);
  });

  it.each([
    ['return args ?? "no input";', "no input"],
    ['return pipeline([1], () => {}, () => "reached");', ["reached"]],
  ])("keeps the behavior of %s", async (body, result) => {
    const { tool, run, propose, finish } = await setUpTools();
    const original = await run(body);
    await tool("save", { id: original.id });
    const copy = await finish((await propose("", { workflow: { name: "demo" }, approve: true })).id);

    expect([original.result, copy.result]).toEqual([result, result]);
    expect((await tool("save", { id: original.id })).data.outcome).toBe("unchanged");
    expect((await tool("save", { id: copy.id })).data.outcome).toBe("unchanged");
  });

  it("leaves the text as it is when the folder makes no difference to it", async () => {
    const { tool, directory } = await setUpTools({ worker: false });
    const text = script("return pipeline(args?.files ?? [], (file) => agent(file), (text) => agent(text));");
    await tool("save", { script: text });
    expect(read(directory)).toBe(text);
  });
});

describe("editing a workflow", () => {
  it("changes its own file, unless that has changed meanwhile or is no workflow", async () => {
    const file = ".claude/workflows/demo.js";
    const files = { [file]: script("return 1;").replaceAll("\n", "\r\n"), "index.js": "kept" };
    const { ctx, project, directory } = await setUpTools({ files, worker: false });
    const edit = (body: string, base: string, target = file) =>
      updateWorkflow(ctx, {
        projectId: project.id,
        path: target,
        script: script(body),
        baseHash: hashText(base),
      });

    await edit("return 2;", script("return 1;"));
    await expect(edit("return 3;", script("return 1;"))).rejects.toThrow("changed on disk");
    await expect(edit("return 3;", "kept", "index.js")).rejects.toThrow("not among the project's workflows");
    expect([read(directory, file), read(directory, "index.js")]).toEqual([script("return 2;"), "kept"]);
  });
});
