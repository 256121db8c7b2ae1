import { test } from "vitest";
import { grantsSchema, worktreeSetupSchema } from "@/server/core/project-settings";
import { commandPlatform } from "@/test/support/commands";
import { git, scratchRepository, writeFiles } from "@/test/support/scratch";
import { openWorktree } from "@/worker/agents/worktree";
import { alternate, report, treeCpuMs } from "./support";

const FILES = 5000;

test("a worktree in a large repository", async () => {
  const files = Array.from({ length: FILES }, (_, index) => [
    `src/part-${index % 250}/file-${index}.ts`,
    `export const line${index} = 1;\n`.repeat(160),
  ]);
  const repository = scratchRepository(Object.fromEntries(files));
  git(repository, "repack", "-adq");
  let count = 0;

  /** Opens a worktree, changes one file, and closes it with its branch. */
  async function cpuSeconds(platform) {
    const [start, name] = [treeCpuMs(process.pid), `agent-${count++}`];
    const worktree = await openWorktree(platform, {
      ...{ repository, baseCommit: "HEAD", jobId: "run_1", name, branch: `muster/${name}` },
      ...{
        setup: worktreeSetupSchema.parse({}),
        grants: grantsSchema.parse({}),
        signal: new AbortController().signal,
      },
    });
    writeFiles(worktree.directory, { "src/part-0/file-0.ts": name });
    await worktree.close("Work");
    return (treeCpuMs(process.pid) - start) / 1000;
  }

  const shared = commandPlatform();
  await cpuSeconds(shared);
  const [first, later] = await alternate(
    9,
    () => cpuSeconds(commandPlatform()),
    () => cpuSeconds(shared),
  );
  report(
    `CPU seconds for a reused worktree of ${FILES} files`,
    later,
    0.5,
    `The first takes ${first.toFixed(2)}.`,
  );
});
