import { describe, expect, it } from "vitest";
import { FLEET_LIMIT_MS, startFleet } from "@/test/support/fleet";
import { INNGEST_KEYS, inngestVariables } from "@/test/support/inngest";

// The server must be one of the test's own, on this machine: it keeps the apps that the test's workers register.
const {
  MUSTER_TEST_INNGEST_URL: url,
  MUSTER_TEST_INNGEST_SIGNING_KEY: signingKey = INNGEST_KEYS.INNGEST_SIGNING_KEY,
  MUSTER_TEST_INNGEST_EVENT_KEY: eventKey = INNGEST_KEYS.INNGEST_EVENT_KEY,
} = process.env;

describe.skipIf(!url)(`a real Inngest server${url ? "" : " (set MUSTER_TEST_INNGEST_URL)"}`, () => {
  it(
    "drives three workers through kills and a restart of PostgreSQL, and its cron reaches them all",
    async () => {
      const keys = { INNGEST_SIGNING_KEY: signingKey, INNGEST_EVENT_KEY: eventKey };
      const fleet = await startFleet({ ...inngestVariables(url), ...keys });
      const ticked = () =>
        fleet.ctx.db.worker.count({ where: { aliveUntil: { gt: new Date() }, tickedAt: { not: null } } });

      await fleet.survivesFaults({ kills: 6, allAtOnce: true });
      await fleet.doesOtherWork(() => expect.poll(ticked, { timeout: 300_000, interval: 1000 }).toBe(3));
      await fleet.drains();
    },
    2 * FLEET_LIMIT_MS,
  );
});
