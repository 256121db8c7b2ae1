import fs from "node:fs";
import path from "node:path";

export const PROVIDERS = /** @type {const} */ (["sqlite", "postgresql"]);

/** The schema as the last migration left it. `npm run migration` starts from this file, and rewrites it. */
export const MIGRATED_SCHEMA = path.join(import.meta.dirname, "migrations", "schema.snapshot");

/** The schema's files, one per feature, as one text. */
export function readSchema() {
  const folder = path.join(import.meta.dirname, "schema");
  const files = fs.readdirSync(folder).sort();
  return files.map((file) => fs.readFileSync(path.join(folder, file), "utf8")).join("\n");
}

/**
 * The schema is written for SQLite. PostgreSQL's differs only in the provider and the client's folder.
 * @param {(typeof PROVIDERS)[number]} provider
 * @param {string} schema
 */
export function schemaFor(provider, schema) {
  return schema.replaceAll('"sqlite"', `"${provider}"`);
}
