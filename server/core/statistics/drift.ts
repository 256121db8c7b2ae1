import { type Tally, tallyOf } from "./rates";

export const DRIFT_BASELINE_RUNS = 50;
const ALERT_SCORE = 8;
const OUTAGE_FAILURES = 10;
const OUTAGE_RECOVERY_PASSES = 3;

export interface Drift {
  /** `building`: the baseline is still being collected. */
  status: "building" | "steady" | "alerting";
  baseline: Tally;
  /** While alerting, the index of the trial at which the decline began. */
  since: number | null;
}

/** Judges all of a schedule's trials since its baseline was saved, oldest first. */
export function assessDrift(saved: Tally | null, passed: readonly boolean[]): Drift {
  if (saved && saved.runs >= DRIFT_BASELINE_RUNS) return watch(saved, passed, 0);
  const collected: boolean[] = [];
  let outageSince: number | null = null;
  let streak = 0;
  for (const [index, pass] of passed.entries()) {
    streak = pass === passed[index - 1] ? streak + 1 : 1;
    if (outageSince !== null) {
      if (pass && streak >= OUTAGE_RECOVERY_PASSES) outageSince = null;
    } else if (!pass && streak >= OUTAGE_FAILURES) {
      // An outage must not become the standard that later trials are held to.
      collected.length -= streak - 1;
      outageSince = index + 1 - streak;
    } else {
      collected.push(pass);
      if (collected.length >= DRIFT_BASELINE_RUNS && !startsOutage(passed, index + 1 - streak)) {
        return watch(tallyOf(collected), passed, index + 1);
      }
    }
  }
  return {
    status: outageSince === null ? "building" : "alerting",
    baseline: tallyOf(collected),
    since: outageSince,
  };
}

function startsOutage(passed: readonly boolean[], index: number): boolean {
  const stretch = passed.slice(index, index + OUTAGE_FAILURES);
  return stretch.length === OUTAGE_FAILURES && !stretch.includes(true);
}

/** A Bernoulli CUSUM. The score stops at the alert level, so recovery takes as much evidence as the alert did. */
function watch(baseline: Tally, passed: readonly boolean[], from: number): Drift {
  const usual = Math.min(0.95, (baseline.passes + 1) / (baseline.runs + 2));
  const drifted = Math.max(usual - 0.3, usual / 2);
  const perPass = Math.log(drifted / usual);
  const perFailure = Math.log((1 - drifted) / (1 - usual));
  let score = 0;
  let since = from;
  let alerting = false;
  for (let index = from; index < passed.length; index++) {
    score = Math.min(ALERT_SCORE, Math.max(0, score + (passed[index] ? perPass : perFailure)));
    if (score === 0) since = index + 1;
    alerting = score === ALERT_SCORE || (alerting && score > 0);
  }
  return { status: alerting ? "alerting" : "steady", baseline, since: alerting ? since : null };
}
