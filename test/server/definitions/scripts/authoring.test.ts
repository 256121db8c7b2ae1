import fs from "node:fs";
import path from "node:path";
import { CompletionContext } from "@codemirror/autocomplete";
import { javascript } from "@codemirror/lang-javascript";
import { EditorState } from "@codemirror/state";
import fc from "fast-check";
import ts from "typescript";
import { expect, test } from "vitest";
import { completeScript } from "@/app/_ui/script-completions";
import { scriptDeclarations } from "@/server/core/scripts/declarations";
import { optionsOfGlobal, SCRIPT_GLOBALS } from "@/server/core/scripts/globals";
import { readScript } from "@/server/definitions/scripts/read-script";
import { scratchFolder, writeFiles } from "@/test/support/scratch";
import { play } from "./play-script";

const META = `export const meta = { name: "demo", description: "A test", phases: ["Find", { title: "Check it" }] };`;
const RETURN_OUTSIDE_FUNCTION = 1108;

test("TypeScript accepts the examples against the declarations, and rejects wrong options", () => {
  const examples = fs.readdirSync("examples").filter((name) => name.endsWith(".js"));
  const wrong = [
    `await agent("a", { lable: "x" });`,
    `await agent("a", { effort: "huge" });`,
    `await agent("a", { cache: { file: "x" } });`,
    `(await agent("a")).findings;`,
    `(await shell("ls", { worktree: "w" })).code;`,
    `await shell("ls", { cwd: "x" });`,
    `(await glob("*")).toUpperCase();`,
    `await ask("Go?", { choices: "yes" });`,
  ];
  const files = {
    "muster.d.ts": scriptDeclarations(),
    "wrong.js": [META, ...wrong].join("\n"),
    "right.js": `${META}
      const [text, found] = await parallel([() => agent("a", { worktree: "w", cache: false }), agent("b", { schema: {} })]);
      log(text.trim(), found.anything, budget.remaining(), await ask("Go?", { choices: [true, false], default: true }));
      await agent("c", { cache: { files: await glob(["a", "b"]) } });`,
    ...Object.fromEntries(examples.map((name) => [name, fs.readFileSync(`examples/${name}`, "utf8")])),
  };
  const folder = scratchFolder();
  writeFiles(folder, files);
  const config = /```json\n(\{\s*"compilerOptions"[^`]*)```/.exec(
    fs.readFileSync("docs/scripts.md", "utf8"),
  )[1];
  const { options, fileNames } = ts.parseJsonConfigFileContent(JSON.parse(config), ts.sys, folder, {
    allowJs: true,
  });
  const program = ts.createProgram(fileNames, { ...options, noEmit: true });
  const problems = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName.startsWith(folder))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .filter(({ code }) => code !== RETURN_OUTSIDE_FUNCTION)
    .map(({ file, start, messageText }) => {
      const place = `${path.basename(file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}`;
      return place.startsWith("wrong")
        ? place
        : `${place} ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
    });
  expect(fileNames).toHaveLength(examples.length + 3);
  expect(problems).toEqual(wrong.map((_, index) => `wrong.js:${index + 2}`));
});

test("the declared globals and options are exactly those that the sandbox has and reads", async () => {
  const withOptions = Object.keys(SCRIPT_GLOBALS).filter(optionsOfGlobal);
  const { result } = await play(`const read = {};
    for (const name of ${JSON.stringify(withOptions)}) {
      read[name] = [];
      await globalThis[name](null, new Proxy({}, { get: (_, key) => void read[name].push(key) })).catch(() => {});
    }
    return { read, globals: Object.keys(globalThis) }`);
  const environment = ["setTimeout", "clearTimeout", "console", "URL", "structuredClone"];
  expect(result.globals.sort()).toEqual([...Object.keys(SCRIPT_GLOBALS), ...environment].sort());
  for (const name of withOptions)
    expect(result.read[name].sort()).toEqual(Object.keys(optionsOfGlobal(name)).sort());
});

test.each([
  [`agent("a", { lable: "x" })`, `agent() has no option "lable", so it is ignored. Did you mean "label"?`],
  [`agent("a", { max_turns: 3 })`, `Did you mean "maxTurns"?`],
  [`agent("a", { timeout: 3 })`, `Did you mean "timeoutMs"?`],
  [`shell("a", { cwd: "x" })`, "Its options are label, phase, worktree, timeoutMs."],
  [`ask("a", { choises: [] })`, `Did you mean "choices"?`],
  [
    `const base = { shema: {} }; agent("a", { ...(args ? base : {}) }); agent("b", base)`,
    `Did you mean "schema"?`,
  ],
  [`agent("a", { effort: "hihg" })`, `"hihg" is no value of effort. Did you mean "high"?`],
  [`agent("a", { cache: { file: "a" } })`, `has no "files"`],
  [
    `phase("Fnid"); agent("a", { phase: "Fnid" })`,
    `The phase "Fnid" is not in meta.phases. Did you mean "Find"?`,
  ],
  [`const last = "Report"; glob("a", { phase: last })`, `The phase "Report" is not in meta.phases. Add it`],
  [
    `phase(" Check it "); phase("Round " + 1); agent("a", { effort: "High", [args]: 1, schema: { odd: 1 } })`,
    null,
  ],
  [`const shell = () => {}; shell("a", { cwd: "x" })`, null],
  [`const options = { odd: 1 }; ((options) => agent("a", options))({})`, null],
  [`const a = { ...a }; agent("a", a)`, null],
])("%s warns: %s", (body, message) => {
  const expected = message === null ? [] : [{ line: 3, message: expect.stringContaining(message) }];
  expect(readScript(`\uFEFF${META}\r\n\r\n${body}`).warnings).toEqual(expected);
});

test.each([
  ["await ag|", ["agent", "shell", "args"], ["label"]],
  ['agent("a", { label: "x", mo| })', ["model", "worktree"], ["label", "choices", "glob"]],
  ['ask("a", {|})', ["choices", "default"], ["model"]],
  ['agent("a", { label: ar| })', ["args"], ["model"]],
  ['agent("a", { effort: "|" })', ["low", "max"], ["Find"]],
  ['shell("a", { phase: "Ch|" })', ["Find", "Check it"], []],
  ['phase("|")', ["Find", "Check it"], []],
  ['agent("a", { schema: { ty| } })', [], ["model", "agent"]],
  ['agent("ask the ag|")', [], ["agent"]],
  ["agent(`ask the ag|`)", [], ["agent"]],
  ["found.ag|", [], ["agent"]],
])("the editor completes %s", (body, offered, withheld) => {
  const text = `${META}\n${body}`;
  const state = EditorState.create({ doc: text.replace("|", ""), extensions: javascript() });
  const result = completeScript(new CompletionContext(state, text.indexOf("|"), true));
  const labels = result?.options.map(({ label }) => label) ?? [];
  expect([...offered, ...withheld].filter((label) => labels.includes(label))).toEqual(offered);
});

test.each([
  `throw "plain text"`,
  `throw{ code: 7 }`,
  `throw null`,
  `class Odd {}; throw new Odd()`,
  `throw Object.create(Error.prototype)`,
  `await Promise.reject(404)`,
  `await new Promise((_, no) => setTimeout(() => no("late"), 5))`,
  `setTimeout(() => { throw "in a timer" }, 1); await new Promise(() => {})`,
  `await agent("")`,
  `return agent("a", { maxTurns: -1 })`,
  `await Promise.all(["a"].map((prompt) => agent(prompt, { schema: 1 })))`,
  `await shell([])`,
  `(await agent("a", { schema: { type: "null" } })).findings`,
  `JSON.parse(await agent("a"))`,
  `await workflow("missing")`,
  `await workflow("twice")`,
  `const loop = {}; loop.self = loop; return (0, loop)`,
  `if (args) return 1; return 1n`,
])("a failure in %s names its line, in a file with CRLF", async (failing) => {
  const lines = [META, "// A comment\u2028", "await agent(`one", "two`);", failing, "log(1);"];
  const children = { twice: `await agent("a", { id: "x" });\n\nawait agent("b", { id: "x" })` };
  expect((await play(readScript(lines.join("\r\n")), { children })).error?.line).toBe(5);
});

test("a failure in a child or a task names the line there too", async () => {
  const children = { kid: `await agent("a");\n\nthrow "no luck"` };
  const { error, logs } = await play(
    `\nawait parallel([() => { throw { code: 7 } }]);\n\n\nawait workflow("kid")`,
    { children },
  );
  expect(logs).toEqual(['parallel() task 1 failed at line 2: {"code":7}']);
  expect(error).toEqual({ line: 5, message: 'Workflow "kid" failed at line 3: no luck' });
});

test("noting lines changes no value that a script throws or returns", async () => {
  const gap = fc.constantFrom("", " ", " /* x */ ");
  const value = fc.constantFrom(
    ...['"a"', "(1, 2)", "[3]", "`b${4}`", "{ c: 5 }", "(await 6)", "(() => { throw 7 })()"],
    "(await Promise.reject(Promise.reject(8).catch(() => {}) && 9))",
  );
  const cases = fc.sample(fc.tuple(gap, value, fc.constantFrom(";", "\n", "")), { seed: 4780, numRuns: 60 });
  const tries = cases.map(
    ([space, text, end]) => `try { throw${space}${text}${end}} catch (e) { all.push(e) }`,
  );
  const body = `const all = [];\n${tries.join("\n")}\nreturn[all]\n`;
  expect((await play(body)).result).toEqual(await (async () => {}).constructor(body)());
});
