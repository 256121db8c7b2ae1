import { describeGate, describeRate, formatTurns } from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { describeStatus } from "@/server/core/runs/run-status";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { markdownTable, markdownText } from "@/server/core/text/markdown-text";
import { truncate } from "@/server/core/text/text";

const TEXT_LENGTH = 300;

/** For a pull request. `mask` is applied to each text that a workflow, a model or a person wrote. */
export function measurementMarkdown(
  measurement: MeasurementDetail,
  mask: (text: string) => string = String,
): string {
  const { workflow, status, reason, passed, runs, peers, trials, commit, url } = measurement;
  const text = (given: string): string => markdownText(truncate(mask(given), TEXT_LENGTH));
  const figures = (side: MeasurementSummary): string[] =>
    [
      ...(peers.length > 0 ? [side.variant ?? ""] : []),
      ...[describeRate(side), formatTurns(side.avgTurns), formatUsd(side.avgCostUsd)],
      formatDuration(side.avgDurationMs),
    ].map(text);
  const failures = Object.entries(measurement.categories)
    .sort(([, first], [, second]) => second - first)
    .map(([category, amount]) => {
      const trial = trials.find((each) => each.category === category);
      return [category, String(amount), text(trial?.evidence ?? trial?.reason ?? "")];
    });
  const gate = describeGate(measurement);
  const head = [...(peers.length > 0 ? ["Model"] : []), "Success rate", "Turns", "Cost", "Duration"];
  return `${[
    `### ${text(workflow)}: ${passed} of ${runs} passed`,
    status !== "completed" && `> **This measurement is ${describeStatus(status)}.** ${text(reason ?? "")}`,
    markdownTable(head, (peers.length > 0 ? peers : [measurement]).map(figures)),
    gate && `Gate ${gate}.`,
    failures.length > 0 && markdownTable(["Failure", "Trials", "Example"], failures),
    [commit && `Commit \`${commit.slice(0, 7)}\``, url && `[open the measurement](${url})`]
      .filter(Boolean)
      .join(" · "),
  ]
    .filter(Boolean)
    .join("\n\n")}\n`;
}
