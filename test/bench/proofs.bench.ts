import { test } from "vitest";
import { chanceOfProof, simulateLoops, worstFalseProof } from "@/test/support/simulated-loops";
import { report } from "./support";

const LOOPS = 20_000;
const percent = (share: number) => `${(100 * share).toFixed(2)}%`;

function simulate(from: number, to: number, options = {}) {
  const { trials, ...shares } = simulateLoops(LOOPS, from, to, options);
  const endings = Object.entries(shares).map(([name, share]) => `${name} ${percent(share)}`);
  return { ...shares, trials, detail: `${endings.join(", ")}, ${trials.toFixed(1)} trials.` };
}

test("a fixer that does nothing", () => {
  for (const rate of [0.6, 0.8]) {
    const { improved, confirmed, detail } = simulate(rate, rate);
    report(`Loops in 100 that keep nothing as a fix at ${rate}`, 100 * improved, 5, detail);
    report(`Loops in 100 that confirm 0.8 at ${rate}`, 100 * confirmed, 5, "");
  }
  for (const rounds of [1, 2, 3, 4, 5, 6, 10, 50])
    report(`The same with ${rounds} rounds, at the worst rate`, 100 * worstFalseProof(rounds), 5, "Exact.");
});

test("a fixer that helps", () => {
  const whole = simulate(0.6, 1);
  report("Trials from 60% to 100%", whole.trials, 40, whole.detail);
  const missed = (edition: number) => 100 * (1 - chanceOfProof({ edition }, 3, 0.6, 0.95));
  report("Loops in 100 that miss 60% to 95%, exactly", missed(2), missed(1), simulate(0.6, 0.95).detail);
});

test("a workflow ten points above its target", () => {
  const { confirmed, detail } = simulate(0.7, 0.7, { targetRate: 0.6 });
  report("Loops in 100 that leave 0.6 unconfirmed at a true 0.7", 100 * (1 - confirmed), 15, detail);
});
