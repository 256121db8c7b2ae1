import path from "node:path";
import type { Command } from "commander";
import { findGiven, toWorkflowKey, WORKFLOW_ARGUMENT } from "@/server/cli/measure-flags";
import { measurementText } from "@/server/cli/measurement-text";
import { plain, printAnswer, table } from "@/server/cli/output";
import { type Session, withSession } from "@/server/cli/session";
import { describeRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { roleOf } from "@/server/core/measurements/measurement-role";

export function register(program: Command): void {
  const baseline = program.command("baseline").description("keep a measurement to compare later ones with");
  const add = (name: string, description: string, act: (session: Session, given: string) => Promise<void>) =>
    baseline
      .command(name)
      .description(description)
      .argument("<workflow>", WORKFLOW_ARGUMENT)
      .action((given: string, _flags: object, command: Command) =>
        withSession(command, {}, (session) => act(session, given)),
      );

  add("save", "make the workflow's latest measurement, or the one whose id is given, its baseline", save);
  add("load", "show the workflow's baseline", async (session, given) => {
    const measurement = await session.api.measurements.baseline(await toWorkflowKey(session, given));
    printAnswer(measurement, () => measurementText(measurement));
  });
  add("list", "list the workflow's baselines, the current one first", async (session, given) => {
    const baselines = await session.api.measurements.baselines(await toWorkflowKey(session, given));
    printAnswer(baselines, () => baselinesTable(baselines));
  });
  baseline
    .command("import")
    .description("make a workflow-optimizer snapshot or a baseline.json the baseline")
    .argument("<file>", "the snapshot")
    .argument("[workflow]", `${WORKFLOW_ARGUMENT} (default: the one that the file names)`)
    .action((file: string, given: string | undefined, _flags: object, command: Command) =>
      withSession(command, {}, (session) => importFile(session, file, given)),
    );
}

async function save(session: Session, given: string): Promise<void> {
  const { id } = await findGiven(session, given);
  printBaseline(await session.api.measurements.saveBaseline({ id }));
}

async function importFile(session: Session, file: string, given: string | undefined): Promise<void> {
  const { readDefinitionFile } = await import("@/server/definitions/workflows/definition-files");
  const { MAX_BASELINE_BYTES } = await import("@/server/measurements/import-baseline");
  const text = await readDefinitionFile(path.resolve(file), { maxBytes: MAX_BASELINE_BYTES });
  const key =
    given === undefined ? { projectId: await session.projectId() } : await toWorkflowKey(session, given);
  const imported = await session.api.measurements.importBaseline({ ...key, text });
  printBaseline(imported, imported.warnings);
}

function printBaseline(baseline: MeasurementDetail, warnings: string[] = []): void {
  const { id, workflow, variant } = baseline;
  const name = variant === null ? id : `${id} (${variant})`;
  const lines = [
    `The baseline of ${workflow} is now ${name}: ${describeRate(baseline)}.`,
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  printAnswer(baseline, () => plain(lines.join("\n")));
}

function baselinesTable(baselines: MeasurementSummary[]): string {
  if (baselines.length === 0) return 'No baselines yet. Save one with "muster baseline save".';
  const rows = baselines.map((baseline) => [
    baseline.id,
    new Date(baseline.baselineAt ?? baseline.createdAt).toLocaleString(),
    describeRate(baseline),
    roleOf(baseline).name === "imported" ? "imported" : (baseline.commit?.slice(0, 10) ?? ""),
  ]);
  return table([["ID", "SAVED", "SUCCESS", "COMMIT"], ...rows]);
}
