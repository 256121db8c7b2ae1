import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { toolCaller } from "@/test/support/commands";
import { scratchFolder, writeFiles } from "@/test/support/scratch";
import { alternate, report, sized, treeCpuMs } from "./support";

const FILES = sized(100_000);
const SOURCE = Array.from(
  { length: 50 },
  (_, line) => `export const value${line} = compute(${line});\n`,
).join("");

async function cpuMsOf(work: () => unknown) {
  const before = treeCpuMs(process.pid);
  await work();
  return treeCpuMs(process.pid) - before;
}

test(`search_files in ${FILES} files`, async () => {
  const folder = scratchFolder({ ".gitignore": "*.log\n/dist/\n" });
  for (let index = 0; index < FILES; index++) {
    const rare = index % (FILES / 10) === 0 ? "function findNeedle() {}\n" : "";
    writeFiles(folder, { [`src/${Math.floor(index / 50)}/${index}.ts`]: SOURCE + rare });
  }
  const call = toolCaller(folder);
  for (const pattern of ["findNeedle", String.raw`function\s+\w+Needle`]) {
    const tenLines = async (search: () => Promise<string> | string) =>
      cpuMsOf(async () => expect((await search()).trim().split("\n")).toHaveLength(10));
    const [grep, ours] = await alternate(
      5,
      () => tenLines(() => spawnSync("grep", ["-rnE", pattern, folder], { encoding: "utf8" }).stdout),
      () => tenLines(async () => (await call("search_files", { pattern })).output),
    );
    report(
      `search_files for ${pattern}, CPU times grep -r`,
      ours / grep,
      1,
      `${ours} ms against ${grep} ms.`,
    );
  }
});
