// Started by a command's guard (see process-tree.ts) once the worker that ran the command is gone.
import fs from "node:fs";
import { endTree } from "./process-table.mjs";

const [record = "", tag = "", group] = process.argv.slice(2);
await endTree(tag, group ? Number(group) : undefined);
fs.rmSync(record, { force: true });
