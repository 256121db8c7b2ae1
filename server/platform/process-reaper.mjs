// Started by the guard (see process-guard.ts) once the worker that ran these commands is gone.
import fs from "node:fs";
import { endTree } from "./process-table.mjs";

await Promise.all(
  process.argv.slice(2).map(async (word) => {
    /** @type {import("./process-guard").GuardedTree} */
    const { record, tag, group } = JSON.parse(Buffer.from(word, "base64url").toString());
    await endTree(tag, group);
    fs.rmSync(record, { force: true });
  }),
);
