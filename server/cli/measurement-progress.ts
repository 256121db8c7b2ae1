import { formatDuration, formatUsd } from "@/server/core/text/format";
import type { MeasurementDetail, TrialView } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { truncate } from "@/server/core/text/text";
import { roleOf } from "@/server/core/measurements/measurement-role";
import { printLiveProgress } from "./live-progress";
import { paint, plain } from "./output";
import type { Api } from "./session";

const MARKS = { passed: ["green", "✓"], failed: ["red", "✗"], unverified: ["yellow", "?"] } as const;

/** Prints a line for each trial that ends. In a terminal, a status line stays below them. */
export class MeasurementProgress {
  private readonly told = new Set<string>();
  private readonly read = new Map<string, MeasurementDetail>();

  /** `ids` are measurements whose trials take turns. */
  constructor(
    private readonly api: Api,
    private readonly ids: string[],
  ) {}

  /** Resolves to whether they are still live. */
  async look(): Promise<boolean> {
    const sides = await this.readSides();
    const ended = sides.flatMap((side) => side.trials.map((trial) => ({ side, trial })));
    const lines = [
      ...ended
        .sort((a, b) => a.trial.index - b.trial.index)
        .flatMap(({ side, trial }) => this.once(`${side.id} ${trial.index}`, trialLine(side, trial))),
      ...this.once("worker", sides[0]?.missingWorker ?? null),
    ];
    const isStillLive = sides.some(({ status }) => isLive(status));
    await printLiveProgress(lines, isStillLive ? statusLine(sides) : null);
    return isStillLive;
  }

  /** Of a library's many measurements, only those that have changed are read again. */
  private async readSides(): Promise<MeasurementDetail[]> {
    const [leadId = "", ...others] = this.ids;
    const lead = await this.api.measurements.get({ id: leadId });
    const sides = others.map(async (id) => {
      const known = this.read.get(id);
      const revision = lead.peers.find((peer) => peer.id === id)?.revision;
      const side = known && known.revision === revision ? known : await this.api.measurements.get({ id });
      this.read.set(id, side);
      return side;
    });
    return [lead, ...(await Promise.all(sides))];
  }

  private once(subject: string, line: string | null): string[] {
    if (line === null || this.told.has(subject)) return [];
    this.told.add(subject);
    return [line];
  }
}

function trialLine(side: MeasurementDetail, trial: TrialView): string | null {
  const { outcome, index, fixture, category } = trial;
  if (outcome === null) return null;
  const [style, mark] = MARKS[outcome];
  const about = [sideName(side), fixture].filter(Boolean).join(", ");
  const why = outcome === "failed" ? `${category ?? ""} ${trial.evidence ?? ""}` : trial.reason;
  const line = `Trial ${index}${about && ` (${about})`} ${outcome} in ${formatDuration(trial.durationMs)}${why ? `: ${why}` : ""}`;
  return `${paint(style, mark, process.stderr)} ${truncate(plain(line).replace(/\s+/g, " "), 400)}`;
}

function sideName(measurement: MeasurementDetail): string | null {
  const { name } = roleOf(measurement);
  if (name === "settlement" || name === "rival") return name === "rival" ? "before" : "after";
  if (measurement.isInLibrary)
    return measurement.workflow + (measurement.withoutSkill ? " without the skill" : "");
  return measurement.peerIds.length > 0 ? measurement.variant : null;
}

function statusLine(sides: MeasurementDetail[]): string {
  const sum = (figure: (side: MeasurementDetail) => number): number =>
    sides.reduce((total, side) => total + figure(side), 0);
  const spentUsd = sum((side) => side.caps.spentUsd);
  const parts = [
    `${sum((side) => side.runs)} of ${sum((side) => side.plannedRuns)} trials`,
    `${sum((side) => side.passed)} passed`,
    `${sum((side) => side.trials.length - side.runs)} running`,
    ...(spentUsd > 0 ? [`cost ${formatUsd(spentUsd)}`] : []),
  ];
  return parts.join(" · ");
}
