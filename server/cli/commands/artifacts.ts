import fs from "node:fs/promises";
import path from "node:path";
import type { Command } from "commander";
import { findGiven } from "@/server/cli/measure-flags";
import { plain, printAnswer, table } from "@/server/cli/output";
import { wholeNumber } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { MusterError } from "@/server/core/errors";
import { formatSize } from "@/server/core/measurements/artifact-view";
import { MAX_RUNS } from "@/server/core/measurements/measurement-options";
import { count } from "@/server/core/text/text";
import { isInside } from "@/server/platform/paths";

interface Flags {
  trial?: number;
  out?: string;
}

export function register(program: Command): void {
  program
    .command("artifacts")
    .description("list or save the screenshots, logs and other files that a measurement's trials left")
    .argument("<measurement>", "its id or the address of its page, or a workflow for its latest")
    .option("--trial <n>", "only this trial's", wholeNumber(1, MAX_RUNS))
    .option("--out <folder>", "save them there, in a folder for each trial")
    .action((given: string, flags: Flags, command: Command) =>
      withSession(command, {}, (session) => showArtifacts(session, given, flags)),
    );
}

async function showArtifacts(session: Session, given: string, { trial, out }: Flags): Promise<void> {
  const measurement = await findGiven(session, given);
  const trials = measurement.trials.filter(({ index }) => index === (trial ?? index));
  if (trial !== undefined && trials.length === 0)
    throw new MusterError(
      "not-found",
      `There is no trial ${trial}: it has ${count(measurement.trials.length, "trial")}.`,
    );
  const files = trials.flatMap(({ index, outcome, artifactFiles }) =>
    artifactFiles.map((file) => ({ trial: index, outcome, ...file })),
  );
  for (const { trial: index, name } of out === undefined ? [] : files) {
    const folder = path.resolve(out ?? "", `trial-${index}`);
    const file = path.join(folder, name);
    if (!isInside(folder, file)) continue;
    const { base64 } = await session.api.measurements.artifact({ id: measurement.id, index, name });
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(file, Buffer.from(base64, "base64"));
  }
  const rows = files.map((file) => [
    String(file.trial),
    file.outcome ?? "running",
    file.name,
    formatSize(file.size),
  ]);
  const notes = trials.flatMap(({ index, artifactsNote }) =>
    artifactsNote ? `Trial ${index}: ${plain(artifactsNote)}` : [],
  );
  printAnswer(files, () =>
    [
      rows.length > 0
        ? table([["TRIAL", "OUTCOME", "NAME", "SIZE"], ...rows])
        : "No artifacts. A trial keeps the files that it leaves in the folder MUSTER_ARTIFACTS.",
      ...notes,
      ...(out === undefined || rows.length === 0 ? [] : [`Saved ${count(rows.length, "file")} in ${out}.`]),
    ].join("\n"),
  );
}
