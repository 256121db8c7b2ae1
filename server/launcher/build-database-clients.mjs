import fs from "node:fs";
import path from "node:path";
import { PROVIDERS, readSchema, schemaFor } from "../../prisma/schema-text.mjs";
import { root, runNode } from "./prepare.mjs";

/** Generates one Prisma client per database from the one schema. */
export function buildDatabaseClients() {
  const folder = path.join(root, "prisma/generated");
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder);
  for (const provider of PROVIDERS) {
    const schema = path.join(folder, `${provider}.prisma`);
    // The client parses the schema at every start, comments too.
    fs.writeFileSync(schema, schemaFor(provider, readSchema()).replace(/^\s*\/\/.*\n/gm, ""));
    runNode("node_modules/prisma/build/index.js", ["generate", "--no-hints", "--schema", schema], {
      // Generating needs no schema engine, but the CLI downloads one unless this names an executable.
      PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
      PRISMA_HIDE_UPDATE_MESSAGE: "1",
      CHECKPOINT_DISABLE: "1",
    });
  }
}
