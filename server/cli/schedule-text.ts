import { formatFiring } from "@/server/core/schedules/cron";
import { describeRate } from "@/server/core/measurements/measurement-text";
import {
  describeDrift,
  describeOccurrence,
  describeTrials,
  describeVersion,
  NO_WORKER,
  type OccurrenceView,
  type ScheduleView,
} from "@/server/core/schedules/schedule-view";
import { paint, plain, table } from "./output";

export function scheduleText(schedule: ScheduleView): string {
  const { id, workflow, timezone, lastResult, awaitingApproval, overdueSince, problem } = schedule;
  const rows = {
    When: `${schedule.description} (${timezone})`,
    Next: schedule.nextFirings.map((time) => formatFiring(time, timezone)).join("; "),
    Overdue: overdueSince && `Since ${formatFiring(overdueSince, timezone)}. ${NO_WORKER}`,
    "Each time": describeTrials(schedule),
    Version: describeVersion(schedule),
    Approval: awaitingApproval && `It waits for: muster approve ${awaitingApproval}`,
    Problem: problem,
    "Last result": lastResult && describeRate(lastResult),
    Drift: describeDrift(schedule.drift),
    Page: schedule.url,
  };
  const facts = Object.entries(rows).flatMap(([label, value]) => (value ? [[label, value]] : []));
  return `${paint("bold", plain(workflow))} ${id}: ${stateOf(schedule)}\n${table(facts, "  ")}`;
}

export function schedulesText(schedules: ScheduleView[]): string {
  if (schedules.length === 0)
    return 'No schedules yet. Add one with: muster schedule add <workflow> --cron "0 9 * * *"';
  const rows = schedules.map((schedule) => {
    const { id, workflow, description, timezone, nextFirings, lastResult } = schedule;
    const next = nextFirings[0] ? formatFiring(nextFirings[0], timezone) : "";
    const last = lastResult ? `${lastResult.passed} of ${lastResult.runs} passed` : "";
    return [id, workflow, stateOf(schedule), `${description} (${timezone})`, next, last];
  });
  return table([["ID", "WORKFLOW", "STATUS", "WHEN", "NEXT", "LAST"], ...rows]);
}

export function occurrencesText({ timezone }: ScheduleView, occurrences: OccurrenceView[]): string {
  if (occurrences.length === 0) return "It has not fired yet.";
  const rows = occurrences.map((occurrence) => {
    const { dueAt, outcome, measurement } = occurrence;
    const result = measurement?.runs
      ? `${measurement.passed} of ${measurement.runs} passed`
      : measurement?.status;
    return [
      formatFiring(dueAt, timezone),
      outcome,
      measurement?.id ?? "",
      result ?? "",
      describeOccurrence(occurrence),
    ];
  });
  return table([["DUE", "OUTCOME", "MEASUREMENT", "RESULT", "NOTE"], ...rows]);
}

function stateOf({ status, drift, awaitingApproval, problem }: ScheduleView): string {
  const flags = [
    drift.alert && "drifting",
    awaitingApproval && "awaiting approval",
    problem && "not measuring",
  ];
  return [status, ...flags].filter(Boolean).join(", ");
}
