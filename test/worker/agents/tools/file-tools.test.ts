import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { decodeText } from "@/server/platform/decode-text.mjs";
import { findCandidates } from "@/server/projects/files/find-candidates";
import { commandPlatform, toolCaller, toolControl } from "@/test/support/commands";
import { scratchFolder, writeFiles } from "@/test/support/scratch";
import { applyEdit } from "@/worker/agents/tools/text-edits";

function project(files = {}) {
  const folder = scratchFolder(files);
  const call = toolCaller(folder);
  return {
    folder,
    call,
    output: async (name, input) => (await call(name, input)).output,
    read: (name) => fs.readFileSync(path.join(folder, name), "utf8"),
  };
}

const failure = (text) => ({ isError: true, output: expect.stringContaining(text) });

describe("read_file", () => {
  it("reads files as people save them", async () => {
    const utf16 = Buffer.from("\uFEFFé\r\nb\r\n", "utf16le");
    const { output } = project({ plain: "é\nb\n", windows: "\uFEFFé\r\nb\r\n", utf16, empty: "" });
    for (const name of ["plain", "windows", "utf16"]) {
      expect(await output("read_file", { path: name, offset: null })).toBe("é\nb\n");
    }
    expect(await output("read_file", { path: "empty" })).toBe("[The file is empty.]");
  });

  it("reads a range, with line numbers on request", async () => {
    const { output } = project({ a: "one\ntwo\nthree\nfour" });
    expect(await output("read_file", { path: "a", offset: 2, limit: 2, line_numbers: true })).toBe(
      "2\ttwo\n3\tthree\n\n[Lines 2 to 3. The file goes on: read on with offset 4.]",
    );
    expect(await output("read_file", { path: "a", offset: 9 })).toContain("has 4 lines");
  });

  it("gives all of a big file, huge lines included, to a reader who follows its notes", async () => {
    const lines = Array.from({ length: 5000 }, (_, index) => `line ${index} 🙂\n`).join("");
    const content = `${lines}x${"🙂".repeat(70_000)}\n${lines}`;
    const { output } = project({ big: content });
    let [whole, next] = ["", {}];
    while (next) {
      const part = await output("read_file", { path: "big", ...next });
      expect(part.length).toBeLessThan(30_200);
      const note = /\n\[Line.* offset (\d+)(?: and column (\d+))?\.\]$/.exec(part);
      whole += part.slice(0, note?.index);
      next = note && { offset: Number(note[1]), column: Number(note[2] ?? 1) };
    }
    expect(whole === content).toBe(true);
  });

  it("says what a path is when it is no text file", async () => {
    const { folder, call } = project({ "dir/logo.png": "\u0089PNG\0" });
    execFileSync("mkfifo", [path.join(folder, "pipe")]);
    expect(await call("read_file", { path: "dir/logo.png" })).toEqual(failure("binary file (6 bytes)"));
    expect(await call("read_file", { path: "dir" })).toEqual(failure("is a folder"));
    expect(await call("read_file", { path: "pipe" })).toEqual(failure("not a regular file"));
    expect(await call("read_file", { path: "nope" })).toEqual(failure("does not exist"));
    expect(await call("read_file", { file: "a" })).toEqual(failure("path:"));
  });
});

describe("list_files and search_files", () => {
  const files = {
    ".gitignore": "\uFEFF*.log\r\n/dist/\r\n",
    ".git/config": "needle",
    "a.log": "needle",
    "dist/out.js": "needle",
    "node_modules/dep/index.js": "needle",
    "src/.gitignore": "!keep.log\nlocal.ts",
    "src/a.ts": "hay\r\nconst Needle = 1;\r\n",
    "src/image.bin": "needle\0",
    "src/keep.log": "needle",
    "src/local.ts": "needle",
  };

  it("honor .gitignore at every level, unless asked for an ignored folder", async () => {
    const { output } = project(files);
    expect(await output("list_files", {})).toBe(
      ".gitignore\nsrc/.gitignore\nsrc/a.ts\nsrc/image.bin\nsrc/keep.log",
    );
    expect(await output("list_files", { pattern: "*.ts" })).toBe("src/a.ts");
    expect(await output("list_files", { path: "dist" })).toBe("dist/out.js");
    expect(await output("search_files", { pattern: "(?i)needle" })).toBe(
      "src/a.ts:2:const Needle = 1;\nsrc/keep.log:1:needle",
    );
    expect(await output("search_files", { pattern: "needle", glob: "src/**/*.ts" })).toBe("No matches.");
  });

  it("keep their order and their own ignore rules in the files that ripgrep picks", async () => {
    const names = ["z", "a/z", "a/b/c", "a.b/c", ".hidden", "-x\ny", "excluded", "a/gone.log"];
    const { folder, output } = project({
      ...Object.fromEntries(names.map((name) => [name, "needle"])),
      ...{ ".git/info/exclude": "excluded", ".gitignore": "*.log", ".ignore": "z", hay: "hay" },
    });
    expect(await output("search_files", { pattern: "(?<!x)needle" })).toBe(
      ["-x\ny", ".hidden", "z", "a/z", "a/b/c", "a.b/c"].map((name) => `${name}:1:needle`).join("\n"),
    );
    expect(await output("search_files", { pattern: "needle", path: "a" })).toBe(
      "a/z:1:needle\na/b/c:1:needle",
    );
    expect(await findCandidates(folder, /hay/, toolControl().signal)).toEqual(["hay"]);
    // ripgrep refuses so large a pattern.
    expect(await output("search_files", { pattern: "^h(.{1,3000}){1,3000}" })).toBe("hay:1:hay");
  });

  it("miss no file that the JavaScript pattern matches, in any encoding", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."aAb1 _-éÉ語🙂\u00a0\r\n"), maxLength: 6 });
    const contents = fc
      .sample(text, { seed: 1, numRuns: 100 })
      .flatMap((it) => [
        ...[Buffer.from(it), Buffer.from(`\uFEFF${it}`), Buffer.from(`\uFEFF${it}`, "utf16le")],
        Buffer.from(it, "latin1"),
      ]);
    const { folder } = project({ ...contents });
    const atom = fc.constantFrom(
      ...String.raw`a b é 語 🙂 . \w \W \s \S \d \r \ufffd [^a] [a-é] [^] (a|É) (.)\1 (?:^|b$) (?=a). (?<!a)b \b. \B. {`.split(
        " ",
      ),
    );
    const piece = fc.tuple(atom, fc.constantFrom("", "", "?", "+?", "{2}")).map((parts) => parts.join(""));
    const patterns = fc
      .tuple(
        fc.constantFrom("", "^"),
        fc.array(piece, { minLength: 1, maxLength: 2 }),
        fc.constantFrom("", "$"),
      )
      .map((parts) => parts.flat().join(""));
    const property = fc.asyncProperty(patterns, fc.constantFrom("", "i"), async (source, flags) => {
      const pattern = new RegExp(source, flags);
      const picked = new Set(await findCandidates(folder, pattern, toolControl().signal));
      const matches = (bytes) =>
        decodeText(bytes)
          .split(/\r?\n/)
          .some((line, index, all) => (line || index < all.length - 1) && pattern.test(line));
      expect(contents.filter((bytes, index) => matches(bytes) && !picked.has(String(index)))).toEqual([]);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it("come in parts, and show the matching piece of a long line", async () => {
    const { output } = project({
      many: "hit\n".repeat(3000),
      wide: `${"x".repeat(9000)}mark${"x".repeat(9000)}`,
    });
    const offset = Number(/offset (\d+)\.\]$/.exec(await output("search_files", { pattern: "hit" }))[1]);
    const rest = (await output("search_files", { pattern: "hit", offset })).split("\n");
    expect([rest[0], rest.at(-1)]).toEqual([`many:${offset + 1}:hit`, "many:3000:hit"]);
    expect(await output("search_files", { pattern: "mark", path: "wide" })).toMatch(
      /^wide:1:…x{100}markx{296}…$/,
    );
  });

  it("stop a pattern that would take forever, and explain a broken one", async () => {
    const { call } = project({ a: `${"a".repeat(60)}!a` });
    expect(await call("search_files", { pattern: "(a+)+$" })).toEqual(failure("took too long"));
    expect(await call("search_files", { pattern: "call(" })).toEqual(failure("Put a backslash"));
  });
});

describe("write_file and edit_file", () => {
  it("create folders, and keep a file's mode, line endings and byte order mark", async () => {
    const { folder, call, read } = project({ "run.sh": "\uFEFFa\r\nb\r\n" });
    fs.chmodSync(path.join(folder, "run.sh"), 0o771);
    await call("write_file", { path: "run.sh", content: "c\nd\n" });
    await call("edit_file", { path: "run.sh", old_string: "c\nd", new_string: "$&\ne" });
    await call("write_file", { path: "new/deep/file", content: "x\n" });
    expect([read("run.sh"), read("new/deep/file")]).toEqual(["\uFEFF$&\r\ne\r\n", "x\n"]);
    expect(fs.statSync(path.join(folder, "run.sh")).mode & 0o777).toBe(0o771);
    expect(fs.readdirSync(folder)).toEqual(["new", "run.sh"]);
  });

  it("change nothing unless the edit is certain", async () => {
    const { call, read } = project({ a: "x\n\tif (x)\n", latin: Buffer.from("caf\u00e9 x", "latin1") });
    const edit = (input) => call("edit_file", { path: "a", new_string: "y", ...input });
    expect(await edit({ old_string: "x" })).toEqual(failure("occurs 2 times"));
    expect(await edit({ old_string: "  if (x)" })).toEqual(failure("at line 2"));
    expect(await edit({ old_string: "caf\uFFFD x", path: "latin" })).toEqual(failure("not UTF-8"));
    expect(await edit({ old_string: "x", path: "nope" })).toEqual(failure("write_file"));
    await edit({ old_string: "x", replace_all: true });
    expect(read("a")).toBe("y\n\tif (y)\n");
  });

  it("lose no edit when many agents change one file at once", async () => {
    const slots = Array.from({ length: 16 }, (_, index) => `<${index}>`);
    const [{ folder, read }, platform] = [project({ shared: slots.join("\n") }), commandPlatform()];
    fs.symlinkSync("shared", path.join(folder, "alias"));
    const edit = (slot, index) => ({
      path: index % 2 ? "shared" : "alias",
      old_string: slot,
      new_string: "done",
    });
    await Promise.all(
      slots.map((slot, index) => toolCaller(folder, { platform })("edit_file", edit(slot, index))),
    );
    expect(read("shared")).toBe(slots.map(() => "done").join("\n"));
    expect(fs.readlinkSync(path.join(folder, "alias"))).toBe("shared");
  });

  it("leave mixed line endings outside the edit as they were", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "é", "\n", "\r\n", "\r") });
    const edit = { oldText: "<\n>", newText: "new", isEverywhere: false };
    const property = fc.property(text, fc.constantFrom("<\n>", "<\r\n>"), text, (before, old, after) => {
      expect(applyEdit(before + old + after, edit).text).toBe(`${before}new${after}`);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("file tools", () => {
  it("cannot leave the project", async () => {
    const parent = scratchFolder({ "app/a": "", "app-secrets/key": "secret" });
    const [folder, outside] = [path.join(parent, "app"), path.join(parent, "app-secrets")];
    const links = {
      door: outside,
      window: "../app-secrets/key",
      dangling: `${outside}/new`,
      hop: "dangling",
    };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(folder, name));
    const call = toolCaller(folder);
    const input = { content: "x", old_string: "secret", new_string: "x", pattern: "." };
    for (const given of [
      "../app-secrets/key",
      `${outside}/key`,
      "door/key",
      "door/a/b",
      ...Object.keys(links),
    ]) {
      for (const tool of ["read_file", "write_file", "edit_file", "list_files", "search_files"]) {
        expect(await call(tool, { ...input, path: given })).toEqual(failure("outside the project"));
      }
    }
    expect((await call("search_files", { pattern: "secret" })).output).toBe("No matches.");
    expect(await call("read_file", { path: path.join(folder, "a") })).toMatchObject({ isError: false });
    expect(fs.readdirSync(outside)).toEqual(["key"]);
  });

  it("cannot write into .git", async () => {
    const { folder, call } = project({ ".git/config": "" });
    fs.symlinkSync(".git", path.join(folder, "store"));
    for (const given of [".git/hooks/pre-commit", ".GIT/config", "store/config", "sub/.git"]) {
      expect(await call("write_file", { path: given, content: "x" })).toEqual(failure("part of .git"));
    }
    expect(await call("write_file", { path: ".github/ci.yml", content: "x" })).toMatchObject({
      isError: false,
    });
  });

  it("cannot reach a data folder inside the project, but work in a worktree inside that", async () => {
    const folder = scratchFolder({ a: "" });
    const platform = commandPlatform({ MUSTER_HOME: path.join(folder, "data") });
    writeFiles(platform.env.home, { key: "secret", "worktrees/one/b": "mine" });
    const call = toolCaller(folder, { platform });
    expect(await call("read_file", { path: "data/key" })).toEqual(failure("data folder"));
    expect(await call("write_file", { path: "data/new", content: "" })).toEqual(failure("data folder"));
    expect((await call("list_files", {})).output).toBe("a");
    const inWorktree = toolCaller(path.join(platform.env.home, "worktrees/one"), { platform });
    expect((await inWorktree("read_file", { path: "b" })).output).toBe("mine");
    expect(await inWorktree("read_file", { path: "../../key" })).toEqual(failure("outside the project"));
  });
});

describe("files in other encodings", () => {
  const latin = (text) => Buffer.from(text, "latin1");
  const little = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
  const big = (text) => little(text).swap16();

  function withFile(content) {
    const { folder, call } = project({ a: content });
    return {
      call: (name, input = {}) => call(name, { path: "a", ...input }),
      bytes: () => fs.readFileSync(path.join(folder, "a")),
    };
  }

  it.each([little, big])("UTF-16 is read, searched, edited and written as UTF-16 (%#)", async (save) => {
    const { call, bytes } = withFile(save("café\r\nx\r\n"));
    expect((await call("read_file")).output).toBe("café\nx\n");
    expect((await call("search_files", { pattern: "é" })).output).toBe("a:1:café");
    await call("edit_file", { old_string: "é\nx", new_string: "è\ny" });
    expect(bytes()).toEqual(save("cafè\r\ny\r\n"));
    await call("write_file", { content: "thé\n" });
    expect(bytes()).toEqual(save("thé\r\n"));
  });

  it("UTF-16 with a NUL is binary", async () => {
    expect(await withFile(little("a\0b")).call("read_file")).toEqual(failure("binary"));
  });

  it("an edit of a Windows-1252 file keeps its accents, and a rewrite cannot destroy them", async () => {
    const { call, bytes } = withFile(latin("// caf\xe9 \x80\r\nx := 1\r\n"));
    expect((await call("read_file")).output).toMatch(/^\/\/ caf\uFFFD \uFFFD\nx := 1\n\n\[Each U\+FFFD/);
    await call("edit_file", { old_string: "x := 1", new_string: "x := 2\ny := 3" });
    expect(await call("edit_file", { old_string: "x", new_string: "é" })).toEqual(failure("only ASCII"));
    expect(await call("write_file", { content: "// caf\uFFFD\n" })).toEqual(failure("would destroy"));
    expect(bytes()).toEqual(latin("// caf\xe9 \x80\r\nx := 2\r\ny := 3\r\n"));
    expect((await call("write_file", { content: "thé\n" })).output).toContain("now UTF-8");
    expect(bytes().toString()).toBe("thé\r\n");
  });

  it("an edit never splits a two-byte character", async () => {
    // In Shift JIS, the second byte of this character is that of a backslash.
    const { call, bytes } = withFile(latin("\x95\x5c"));
    expect(await call("edit_file", { old_string: "\\", new_string: "/" })).toEqual(failure("middle"));
    expect(bytes()).toEqual(latin("\x95\x5c"));
  });

  it("a UTF-8 file can hold U+FFFD", async () => {
    const { call, bytes } = withFile("\uFFFD");
    await call("write_file", { content: "\uFFFD\uFFFD" });
    expect(bytes().toString()).toBe("\uFFFD\uFFFD");
  });
});
