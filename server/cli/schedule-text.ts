import { formatFiring } from "@/server/core/schedules/cron";
import { describeRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { RunSummary } from "@/server/core/runs/run-view";
import {
  describeDrift,
  describeOccurrence,
  describeFiring,
  describeRunResult,
  describeVersion,
  lapseTitle,
  NO_WORKER,
  type OccurrenceView,
  type ScheduleView,
} from "@/server/core/schedules/schedule-view";
import { paint, plain, table } from "./output";

export function scheduleText(schedule: ScheduleView): string {
  const { id, workflow, kind, timezone, lastResult, lastRun, awaitingApproval, overdueSince, problem } =
    schedule;
  const rows = {
    When: `${schedule.description} (${timezone})`,
    Next: schedule.nextFirings.map((time) => formatFiring(time, timezone)).join("; "),
    Overdue: overdueSince && `Since ${formatFiring(overdueSince, timezone)}. ${NO_WORKER}`,
    "Each time": describeFiring(schedule),
    Version: describeVersion(schedule),
    Approval: awaitingApproval && `It waits for: muster approve ${awaitingApproval}`,
    Problem: problem,
    "Last result": lastRun ? runResultText(lastRun) : lastResult && describeRate(lastResult),
    Drift: kind === "measurement" && describeDrift(schedule.drift),
    Page: schedule.url,
  };
  const facts = Object.entries(rows).flatMap(([label, value]) => (value ? [[label, value]] : []));
  return `${paint("bold", plain(workflow))} ${id}: ${stateOf(schedule)}\n${table(facts, "  ")}`;
}

export function schedulesText(schedules: ScheduleView[]): string {
  if (schedules.length === 0)
    return 'No schedules yet. Add one with: muster schedule add <workflow> --cron "0 9 * * *"';
  const rows = schedules.map((schedule) => {
    const { id, workflow, description, timezone, nextFirings, lastResult, lastRun } = schedule;
    const next = nextFirings[0] ? formatFiring(nextFirings[0], timezone) : "";
    const last = lastRun ? runResultText(lastRun) : passedText(lastResult);
    return [id, workflow, stateOf(schedule), `${description} (${timezone})`, next, last];
  });
  return table([["ID", "WORKFLOW", "STATUS", "WHEN", "NEXT", "LAST"], ...rows]);
}

export function occurrencesText({ kind, timezone }: ScheduleView, occurrences: OccurrenceView[]): string {
  if (occurrences.length === 0) return "It has not fired yet.";
  const rows = occurrences.map((occurrence) => {
    const { dueAt, outcome, measurement, run } = occurrence;
    const result = run
      ? runResultText(run)
      : measurement?.runs
        ? passedText(measurement)
        : measurement?.status;
    return [
      formatFiring(dueAt, timezone),
      outcome,
      (measurement ?? run)?.id ?? "",
      result ?? "",
      describeOccurrence(occurrence),
    ];
  });
  return table([["DUE", "OUTCOME", kind.toUpperCase(), "RESULT", "NOTE"], ...rows]);
}

function passedText(measurement: MeasurementSummary | null): string {
  return measurement ? `${measurement.passed} of ${measurement.runs} passed` : "";
}

function runResultText(run: RunSummary): string {
  return run.startedAt === null ? run.status : `${run.status}: ${describeRunResult(run)}`;
}

function stateOf(schedule: ScheduleView): string {
  const { status, drift, awaitingApproval, problem, findingsRunId } = schedule;
  const flags = [
    drift.alert && "drifting",
    awaitingApproval && "awaiting approval",
    problem && lapseTitle(schedule).toLowerCase(),
    findingsRunId && "new findings",
  ];
  return [status, ...flags].filter(Boolean).join(", ");
}
