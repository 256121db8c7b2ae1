import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { findWorkflow, listSavedWorkflows } from "@/server/definitions/workflows/saved-workflows";
import { scratchFolder } from "@/test/support/scratch";

const named = (name: string) => `export const meta = { name: "${name}", description: "A test" };\n`;

function setUp() {
  const plugin = scratchFolder({ "workflows/scan.js": named("scan") });
  const project = scratchFolder({
    ".openchamber/workflows/port.js": named("port"),
    ".claude/workflows/broken.js": "\nlet a",
    ".claude/workflows/file-name.MJS": named("shared"),
    "tools/loose.js": named("loose"),
  });
  const home = scratchFolder({
    ".claude/workflows/shared.js": named("shared"),
    ".claude/plugins/installed_plugins.json": JSON.stringify({
      plugins: { "kit@market": [{ installPath: plugin }] },
    }),
    "private.js": named("private"),
  });
  return { project, home, find: (ref) => findWorkflow(project, home, ref) };
}

test("lists the project's, then home's, plugins' and the examples, broken ones too", async () => {
  const { project, home } = setUp();
  const saved = await listSavedWorkflows(project, home);
  expect(saved.slice(0, 6)).toMatchObject([
    { name: "port", origin: "project", script: { style: "openchamber" } },
    { name: "broken", origin: "project", error: { line: 2 } },
    { name: "shared", origin: "project" },
    { name: "shared", origin: "home" },
    { name: "kit:scan", origin: "plugin" },
    { name: "audit-routes", origin: "example" },
  ]);
});

test("finds by name, file name or path, the project first", async () => {
  const { find } = setUp();
  const refs = [
    { name: "shared" },
    { name: "file-name" },
    { name: "kit:scan" },
    { name: "Scan" },
    { scriptPath: "tools/loose.js" },
  ];
  const found = await Promise.all(refs.map(find));
  expect(found.map((entry) => path.basename(entry.path))).toEqual([
    "file-name.MJS",
    "file-name.MJS",
    "scan.js",
    "scan.js",
    "loose.js",
  ]);
});

test("says what exists, or why a script does not load", async () => {
  const { find } = setUp();
  await expect(find({ name: "nope" })).rejects.toThrow("These exist: port, broken, shared, kit:scan");
  await expect(find({ name: "broken" })).rejects.toMatchObject({ code: "invalid-script", line: 2 });
});

test("a path cannot lead out of the project", async () => {
  const { project, home, find } = setUp();
  fs.symlinkSync(path.join(home, "private.js"), path.join(project, "link.js"));
  for (const scriptPath of [
    "link.js",
    "~/private.js",
    path.relative(project, path.join(home, "private.js")),
  ]) {
    await expect(find({ scriptPath })).rejects.toMatchObject({ code: "not-found" });
  }
});

test("a script saved as UTF-16 reads like a clean one", async () => {
  const { project, find } = setUp();
  fs.writeFileSync(path.join(project, "wide.js"), `\uFEFF${named("loose")}`, "utf16le");
  const [wide, clean] = await Promise.all([
    find({ scriptPath: "wide.js" }),
    find({ scriptPath: "tools/loose.js" }),
  ]);
  expect(wide.script).toEqual(clean.script);
});

test("a script saved as Latin-1 is told the line and the cause", async () => {
  const { project, find } = setUp();
  fs.writeFileSync(path.join(project, "text.js"), `${named("a")}\nreturn "café"`, "latin1");
  fs.writeFileSync(path.join(project, "name.js"), `${named("a")}let café`, "latin1");
  expect((await find({ scriptPath: "text.js" })).script.warnings).toEqual([
    { line: 3, message: expect.stringContaining("not UTF-8") },
  ]);
  await expect(find({ scriptPath: "name.js" })).rejects.toThrow(/Line 2: .*not UTF-8/);
});
