import { describe, it } from "vitest";
import { FLEET_LIMIT_MS, startFleet } from "@/test/support/fleet";
import { startInngestStandIn } from "@/test/support/inngest";
import { hasPostgres, NEEDS_POSTGRES } from "@/test/support/postgres";

describe.skipIf(!hasPostgres)(`three workers${hasPostgres ? "" : ` (${NEEDS_POSTGRES})`}`, () => {
  it(
    "finish 50 runs of 100 agents through kills and a restart of PostgreSQL, and every other kind of work",
    async () => {
      const inngest = await startInngestStandIn();
      const fleet = await startFleet(inngest.variables);
      await fleet.survivesFaults();
      await fleet.doesOtherWork(inngest.fireCrons);
      await fleet.drains();
    },
    FLEET_LIMIT_MS,
  );
});
