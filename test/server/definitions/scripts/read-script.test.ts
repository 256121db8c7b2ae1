import fc from "fast-check";
import { expect, test } from "vitest";
import { isMusterError } from "@/server/core/errors";
import { checkArgs, parseArgs } from "@/server/definitions/scripts/args";
import { readScript } from "@/server/definitions/scripts/read-script";
import { scriptOf } from "./play-script";

const META = 'export const meta = { name: "a", description: "b" };\n';

test("reads meta after comments, with joined strings and both kinds of phase", () => {
  const { meta } = readScript(`#!/usr/bin/env node
    /* import x from "y" */
    export const meta = { "name": \`My flow\`, description: "a" + "b" + 'c', extra: !0,
      phases: ["One", { title: "Two", detail: "d", model: "opus" }] }`);
  expect(meta).toEqual({
    name: "My flow",
    description: "abc",
    phases: [{ title: "One" }, { title: "Two", detail: "d", model: "opus" }],
  });
});

test("a byte order mark and CRLF change nothing", () => {
  const text = `${META}return \`a\nb\`;\n`;
  expect(readScript(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(readScript(text));
});

test.each(
  [
    ["", 1, "must begin with"],
    [`\nconst a = 1;\n${META}`, 2, "must begin with"],
    [`import fs from "fs";\n${META}`, 1, "cannot import"],
    [`${META}\nawait import("fs")`, 3, "cannot import"],
    [`${META}log(import.meta.url)`, 2, "cannot import"],
    [`${META}export default 1`, 2, "only meta"],
    [`${META}const a: string = "x";`, 2, "no type annotations"],
    [`${META}if (true) {`, 2, "ends too early"],
    [`\`\`\`js\n${META}log(\`a b\`)\n\`\`\``, 3, "code fence"],
    ['export const meta = {\nname: "a",\ndescription: " " }', 3, "meta.description"],
    ['export const meta = {\nname: `a${1}`, description: "b" }', 2, "only literals"],
    ['export const meta = { name: "a", description: "b",\n__proto__: {} }', 2, "__proto__"],
    ['export const meta = { name: "a", description: "b",\nphases: [{}] }', 2, "entry 1"],
    [`${META}${"[".repeat(100_000)}`, 2, "nested"],
    [`${META}${"!".repeat(400_000)}a`, 2, "nested"],
  ].map(([text, line, words]) => ({ text: String(text), line, words })),
)("refuses with the line: $words", ({ text, line, words }) => {
  const message = expect.stringMatching(new RegExp(`^Line ${line}: .*${words}`));
  expect(() => readScript(text)).toThrow(expect.objectContaining({ code: "invalid-script", line, message }));
});

test("refuses a script over 512 KiB, and takes a long chain of strings", () => {
  expect(() => readScript(META + " ".repeat(512 * 1024))).toThrow(
    expect.objectContaining({ code: "too-large" }),
  );
  expect(scriptOf(`return ${'"a" + '.repeat(1500)}"a"`).warnings).toEqual([]);
});

test.each([
  ["return args.files", "openchamber"],
  ["const { a } = args; const f = (...args) => args; return { args: 1 }.args", "openchamber"],
  ["return args?.files", "claude-code"],
  ["return args && args.files", "claude-code"],
  ['return typeof args === "string" ? 1 : args.a', "claude-code"],
  ["return [[1]].map((args) => args.length)", "claude-code"],
])("%s is in the style of %s", (body, style) => {
  expect(scriptOf(body).style).toBe(style);
});

test("string phases and the folder also mark an OpenChamber script", () => {
  expect(readScript(META.replace(" }", ', phases: ["A"] }')).style).toBe("openchamber");
  expect(readScript(META, { path: "C:\\p\\.openchamber\\workflows\\a.js" }).style).toBe("openchamber");
});

test("warns of banned calls in code, and not of those in prompts", () => {
  const { warnings } = scriptOf(`agent("Date.now()"); new Date(0); typeof process;
    Math.random();
    new Date();
    fetch("x")`);
  expect(warnings.map(({ line, message }) => [line, message.split(/ throws| does/)[0]])).toEqual([
    [2, "Math.random()"],
    [3, "new Date()"],
    [4, "fetch"],
  ]);
});

test("points out hidden characters, but not those that emoji and Persian need", () => {
  expect(scriptOf('log("👩‍💻 ⚠️ 1️⃣ ❤️‍🔥 👩🏽‍🚀 می\u200Cخواهم")').warnings).toEqual([]);
  expect(scriptOf('\n// \u202E\nlog("a\u200Db\u{E0041}")').warnings).toEqual([
    { line: 2, message: expect.stringContaining("U+202E at column 4") },
    { line: 3, message: expect.stringContaining("U+200D at column 7, and 1 more") },
  ]);
});

test("lists the children that are named by a literal", () => {
  const { children } = scriptOf(
    'workflow("a"); workflow(`a`); workflow({ scriptPath: "b.js" }); workflow(name)',
  );
  expect(children).toEqual([{ name: "a" }, { scriptPath: "b.js" }]);
});

test("any text either loads or is refused with a line", () => {
  const words =
    "args Date . now ( ) [ ] { } ` ${ , : = => + ... 'a' 1 /x/ await return import export const \n ; workflow".split(
      " ",
    );
  const code = fc.array(
    fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...words) }, fc.string({ unit: "binary" })),
  );
  const frame = fc.constantFrom("§", `${META}§`, META.replace(" }", ", phases: § }"));
  fc.assert(
    fc.property(frame, code, (around, parts) => {
      try {
        return readScript(around.replace("§", () => parts.join(" "))).hash.length === 64;
      } catch (error) {
        return isMusterError(error) && error.message.startsWith(`Line ${error.line}:`);
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  [undefined, undefined],
  [" ", undefined],
  ['\uFEFF {"a":1}\r\n', { a: 1 }],
  ["[1]", [1]],
  ["42", "42"],
  ["{not json", "{not json"],
])("input %j is %j", (text, value) => {
  expect(parseArgs(text)).toEqual(value);
});

test("refuses input that is too large or too deep", () => {
  expect(() => checkArgs({ a: "x".repeat(1024 * 1024) })).toThrow("1 MiB");
  expect(() => parseArgs("[".repeat(100_000) + "]".repeat(100_000))).toThrow("nested");
});
