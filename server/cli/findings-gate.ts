import { InvalidArgumentError, Option } from "commander";
import { MusterError } from "@/server/core/errors";
import { gateObjection, isOpen } from "@/server/core/findings/finding";
import { SEVERITIES, type Severity } from "@/server/core/findings/severity";
import { count } from "@/server/core/text/text";
import { kindOf } from "@/server/core/work/work-kind";
import { outlast } from "./outlast";
import { EXIT, printProgress } from "./output";
import type { Session } from "./session";

export interface GateFlags {
  failOn?: Severity;
}

export function failOnOption(): Option {
  const description = `exit with 1 when an open finding is at least this severe: ${SEVERITIES.join(", ")}`;
  return new Option("--fail-on <severity>", description).conflicts("detach").argParser((text) => {
    const severity = SEVERITIES.find((each) => each === text.trim().toLowerCase());
    if (severity) return severity;
    throw new InvalidArgumentError(`Give one of ${SEVERITIES.join(", ")}.`);
  });
}

export function checkCanGate(id: string, { failOn }: GateFlags): void {
  if (failOn !== undefined && (kindOf(id) ?? "run") !== "run")
    throw new MusterError("invalid-input", "--fail-on is for a run. A measurement's gate is --min-rate.");
}

/** Call it once the run has been waited for. A run with no result keeps the exit status that it has. */
export async function applyGate({ api }: Session, id: string, { failOn }: GateFlags): Promise<void> {
  if (failOn === undefined) return;
  const { status } = await outlast(() => api.runs.detail({ id }));
  if (status !== "completed" && status !== "partial") return;
  const view = await outlast(() => api.findings.list({ id }));
  const findings = view?.findings ?? [];
  const unrated = findings.filter((finding) => isOpen(finding) && finding.severity === null).length;
  const warnings = [
    !view &&
      'The result holds no findings. A gate reads objects with a "file" or "path" in its "findings" array.',
    view?.skipped && `The gate ignores ${count(view.skipped, "entry", "entries")} without a file.`,
    unrated && `The gate counts ${count(unrated, "finding")} without a known severity as info.`,
  ];
  for (const warning of warnings) if (warning) printProgress(`Warning: ${warning}`);
  const objection = gateObjection(status, findings, failOn);
  printProgress(
    objection ? `The gate failed. ${objection}` : `The gate passed: nothing open is ${failOn} or worse.`,
  );
  if (objection) process.exitCode = EXIT.failed;
}
