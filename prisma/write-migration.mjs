// Usage: npm run migration -- <name> [<git revision>]
// Writes the SQL, for both databases, that leads from the schema at that revision (or from nothing) to today's.
// It uses Prisma's WebAssembly schema engine, because the native one is a download from outside npm.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import * as engine from "@prisma/schema-engine-wasm/schema_engine_bg";
import { PROVIDERS, readSchema, schemaFor } from "./schema-text.mjs";

const [name, revision] = process.argv.slice(2);
if (!name || !/^\d{4}-[a-z-]+$/.test(name)) throw new Error("Name the migration like 0002-add-labels.");

await startEngine();
const folder = path.join(import.meta.dirname, "migrations", name);
fs.mkdirSync(folder, { recursive: true });
for (const provider of PROVIDERS)
  fs.writeFileSync(path.join(folder, `${provider}.sql`), await diff(provider));

async function startEngine() {
  const bindings = import.meta.resolve("@prisma/schema-engine-wasm/schema_engine_bg");
  const binary = fs.readFileSync(fileURLToPath(new URL("schema_engine_bg.wasm", bindings)));
  const { instance } = await WebAssembly.instantiate(binary, { "./schema_engine_bg.js": { ...engine } });
  Reflect.get(engine, "__wbg_set_wasm")(instance.exports);
  /** @type {() => void} */ (instance.exports.__wbindgen_start)();
}

/** @param {(typeof PROVIDERS)[number]} provider */
async function diff(provider) {
  /** @type {(schema: string) => engine.DiffTarget} */
  const target = (schema) => ({
    tag: "schemaDatamodel",
    files: [{ path: "schema.prisma", content: schemaFor(provider, schema) }],
  });
  const instance = await engine.SchemaEngine.new(
    { datamodels: undefined },
    () => {},
    offlineAdapter(provider),
  );
  const { stdout } = await instance.diff({
    from: revision ? target(schemaAt(revision)) : { tag: "empty" },
    to: target(readSchema()),
    script: true,
    exitCode: null,
    filters: { externalTables: [], externalEnums: [] },
  });
  return `${(stdout ?? "").replace(/^-- Create\w+\n|^CREATE SCHEMA .*\n/gm, "").trim()}\n`;
}

/**
 * The engine insists on connecting, although comparing two schemas reads no database.
 * @param {(typeof PROVIDERS)[number]} database
 */
function offlineAdapter(database) {
  /** @param {unknown} value */
  const ok = (value) => ({ ok: true, value });
  const identity = { provider: database === "sqlite" ? "sqlite" : "postgres", adapterName: "offline" };
  const noRows = async () => ok({ columnNames: [], columnTypes: [], rows: [] });
  const connection = {
    ...identity,
    queryRaw: noRows,
    executeRaw: async () => ok(0),
    executeScript: async () => ok(undefined),
    startTransaction: noRows,
    dispose: async () => ok(undefined),
  };
  const connect = async () => ok(connection);
  return { ...identity, connect, connectToShadowDb: connect };
}

/** @param {string} commit */
function schemaAt(commit) {
  /** @param {string[]} args */
  const git = (...args) => execFileSync("git", args, { encoding: "utf8" });
  const files = git("ls-tree", "--name-only", commit, "prisma/schema/").trim().split("\n");
  return files.map((file) => git("show", `${commit}:${file}`)).join("\n");
}
