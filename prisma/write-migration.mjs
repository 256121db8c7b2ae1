// Usage: npm run migration -- <name>
// Writes the SQL, for both databases, that leads from the schema of the last migration to today's.
// It uses Prisma's WebAssembly schema engine, because the native one is a download from outside npm.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import * as engine from "@prisma/schema-engine-wasm/schema_engine_bg";
import { MIGRATED_SCHEMA, PROVIDERS, readSchema, schemaFor } from "./schema-text.mjs";

const migrations = path.join(import.meta.dirname, "migrations");
const last =
  fs
    .readdirSync(migrations)
    .filter((entry) => /^\d{4}-/.test(entry))
    .sort()
    .at(-1) ?? "0000";
const number = String(Number(last.slice(0, 4)) + 1).padStart(4, "0");
const name = (process.argv[2] ?? "").replace(/^(?!\d)/, `${number}-`);
if (!new RegExp(`^${number}-[a-z-]+$`).test(name)) refuse(`Name the migration like ${number}-add-labels.`);

await startEngine();
const scripts = new Map();
for (const provider of PROVIDERS) scripts.set(provider, await diff(provider));
fs.writeFileSync(MIGRATED_SCHEMA, readSchema());
if ([...scripts.values()].every((sql) => sql.startsWith("-- This is an empty migration")))
  console.log(`No table has changed since ${last}, so no migration is needed.`);
else {
  const folder = path.join(migrations, name);
  fs.mkdirSync(folder);
  for (const [provider, sql] of scripts) fs.writeFileSync(path.join(folder, `${provider}.sql`), sql);
  console.log(`Wrote ${path.relative(".", folder)}. Read its SQL, and add any that fills new columns.`);
}

/** @param {string} message */
function refuse(message) {
  console.error(message);
  process.exit(2);
}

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
    from: target(fs.readFileSync(MIGRATED_SCHEMA, "utf8")),
    to: target(readSchema()),
    script: true,
    exitCode: null,
    filters: { externalTables: [], externalEnums: [] },
  });
  return `${(stdout ?? "").replace(/^-- (Create|Add|Alter|Redefine|Drop)\w+\n|^(CREATE SCHEMA|PRAGMA) .*\n/gm, "").trim()}\n`;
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
