// Started by the guard (see process-guard.ts) once the worker that ran these commands is gone.
import fs from "node:fs";
import { endTree } from "./process-table.mjs";

const trees = Object.entries(process.env).filter(([name]) => name.startsWith("TREE_"));
await Promise.all(
  trees.map(async ([, word = ""]) => {
    /** @type {import("./process-guard").GuardedTree} */
    const { record, tag, group, sinceTick } = JSON.parse(Buffer.from(word, "base64").toString());
    await endTree(tag, group, sinceTick);
    fs.rmSync(record, { force: true });
  }),
);
