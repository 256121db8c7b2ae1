import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { AwakeTimer, startBusyStopwatch } from "@/server/platform/awake-time";
import { searchSafely, TOO_SLOW, withinPatternLimit } from "@/server/platform/safe-pattern";
import { agentBench } from "@/test/support/agent";
import { callTool } from "@/test/support/model-server";

/** Time passes, but no timer fires and no processor is used, as when a laptop sleeps. */
function freeze(durationMs: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, durationMs);
}

test("a freeze costs a timer one tick, and the timer still comes due", async () => {
  let isDue = false;
  const timer = new AwakeTimer(100, () => (isDue = true));
  freeze(200);
  await sleep(1);

  expect(isDue).toBe(false);
  expect(timer.elapsedMs).toBeLessThan(100);
  await expect.poll(() => isDue).toBe(true);
});

test("a freeze is not computing", () => {
  const read = startBusyStopwatch();
  freeze(300);
  expect(read()).toBeLessThan(200);
});

test("a pattern that a freeze interrupted is tried again, and a slow one is still cut off", () => {
  let tries = 0;
  const found = withinPatternLimit(() => {
    if (tries++ === 0) freeze(600);
    return "found";
  });

  expect(found).not.toBe(TOO_SLOW);
  expect(searchSafely({ pattern: "(a+)+$", flags: "" }, `${"a".repeat(60)}b`)).toBeNull();
});

test("a freeze past both of an agent's limits is not the model's silence", async () => {
  const bench = await agentBench(({ prompt }) => (prompt === "freeze" && freeze(2100), "Done"));
  await bench.run();
  const { outcome } = await bench.run({
    prompt: "freeze",
    limits: { idleTimeoutMs: 2000, deadlineMs: 2000 },
  });

  expect(outcome.answer).toBe("Done");
});

test("a quiet command within its own timeout outlasts the idle timeout, but not the deadline", async () => {
  const bench = await agentBench(({ turn, prompt }) =>
    turn === 1 ? callTool("shell", { command: prompt }) : "Done",
  );
  const [quiet, late] = await Promise.all([
    bench.run({ access: "shell", prompt: "sleep 2", limits: { idleTimeoutMs: 1500 } }),
    bench.run({ access: "shell", prompt: "sleep 60", limits: { deadlineMs: 1500 } }),
  ]);

  expect([quiet.outcome.answer, late.outcome.cause]).toEqual(["Done", "deadline"]);
});
