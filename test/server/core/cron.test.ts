import fc from "fast-check";
import { expect, test } from "vitest";
import { checkTiming, describeCron, formatFiring, nextFirings } from "@/server/core/schedules/cron";

const NEW_YORK = "America/New_York";

test.each([
  ["keeps the hour on the clock", "0 9 * * *", "2027-03-13T00:00Z", ["03-13T14:00", "03-14T13:00"]],
  ["fires after the gap", "30 2 * * *", "2027-03-14T00:00Z", ["03-14T07:00", "03-15T06:30"]],
  ["fires once in the repeated hour", "30 1 * * *", "2026-11-01T00:00Z", ["11-01T05:30", "11-02T06:30"]],
  ["goes on hourly", "0 * * * *", "2026-11-01T04:30Z", ["11-01T05:00", "11-01T06:00", "11-01T07:00"]],
])("when clocks change, a schedule %s", (_what, cron, after, expected) => {
  const firings = nextFirings({ cron, timezone: NEW_YORK }, new Date(after), expected.length);
  expect(firings.map((time) => time.toISOString().slice(5, 16))).toEqual(expected);
});

test("firings always move forward, also around a change of the clocks", () => {
  const changes = fc.constantFrom(
    [NEW_YORK, "2026-11-01T06:00Z"],
    [NEW_YORK, "2027-03-14T07:00Z"],
    ["Australia/Lord_Howe", "2027-04-03T15:00Z"],
    ["America/Santiago", "2027-09-05T04:00Z"],
  );
  const crons = fc.constantFrom(
    "* * * * *",
    "*/20 * * * *",
    "45 1 * * *",
    "30 2 * * *",
    "0 0 * * *",
    "15 1-3 * * *",
  );
  const property = fc.property(
    changes,
    crons,
    fc.integer({ min: -7200, max: 7200 }),
    ([timezone, at], cron, seconds) => {
      const after = new Date(Date.parse(at) + seconds * 1000);
      const [first, second] = nextFirings({ cron, timezone }, after, 2);
      return after < first && first < second;
    },
  );
  fc.assert(property, { seed: 7, numRuns: 150 });
});

test("a timing is tidied, and put in words", () => {
  const timing = checkTiming({ cron: " 0  9 * *\tmon-fri\r\n", timezone: "europe/berlin" });
  expect(timing).toEqual({ cron: "0 9 * * mon-fri", timezone: "Europe/Berlin" });
  expect(describeCron(timing.cron)).toBe("At 09:00, Monday through Friday");
  expect(describeCron("0 9 * * *")).toBe("At 09:00, every day");
  expect(describeCron("@hourly")).toBe("Every hour");
  expect(formatFiring("2027-03-14T23:00Z", "Europe/Berlin")).toBe("Mon, Mar 15, 00:00");
});

test.each([
  ["", "UTC", /fewer than five/],
  ["2027-01-01T00:00:00", "UTC", /fewer than five/],
  ["* * * * * *", "UTC", /shortest interval is a minute/],
  ["61 * * * *", "UTC", /minute/],
  ["@reboot", "UTC", /no cron expression/],
  ["0 0 30 2 *", "UTC", /never fires/],
  ["0 9 * * *", "Mars/Olympus", /no time zone/],
])("%j in %s is refused", (cron, timezone, message) => {
  expect(() => checkTiming({ cron, timezone })).toThrow(message);
});
