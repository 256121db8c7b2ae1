import { Cron } from "croner";
import cronstrue from "cronstrue";
import { errorMessage, MusterError } from "@/server/core/errors";

export const MAX_CRON_LENGTH = 200;

const FORM = 'Write minute, hour, day, month and weekday, as in "0 9 * * 1-5".';

export interface Timing {
  cron: string;
  timezone: string;
}

/** Gives a timing in its tidy form, or refuses one that is wrong or never fires. */
export function checkTiming(given: Timing, now = new Date()): Timing {
  const timing = { cron: given.cron.trim().replace(/\s+/g, " "), timezone: checkZone(given.timezone.trim()) };
  const refuse = (cause: string): never => {
    throw new MusterError("invalid-input", `"${timing.cron}" is no cron expression: ${cause}. ${FORM}`);
  };
  const fields = timing.cron.split(" ").length;
  if (fields > 5) refuse(`it has ${fields} fields, and the shortest interval is a minute`);
  if (fields < 5 && !timing.cron.startsWith("@")) refuse("it has fewer than five fields");
  try {
    describeCron(timing.cron);
    if (nextFirings(timing, now, 1).length > 0) return timing;
  } catch (error) {
    refuse(errorMessage(error).replace(/^(CronPattern|Error): |\.$/g, ""));
  }
  throw new MusterError("invalid-input", `"${timing.cron}" never fires. Check its day and its month.`);
}

/** When clocks change, a time that is left out fires right after the gap, and a time that repeats fires once. */
export function nextFirings({ cron, timezone }: Timing, after: Date, amount: number): Date[] {
  const pattern = new Cron(cron, { timezone, mode: "5-part" });
  const firings: Date[] = [];
  while (firings.length < amount) {
    const next = pattern.nextRun(firings.at(-1) ?? after);
    if (!next) break;
    firings.push(next);
  }
  return firings;
}

/** As in "At 09:00, Monday through Friday". */
export function describeCron(cron: string): string {
  const verbose = /^(\d[\d,]* \d[\d,]* \* \* \*|@daily|@midnight)$/.test(cron);
  return cronstrue.toString(cron, { use24HourTimeFormat: true, verbose });
}

/** As in "Mon, Mar 15, 09:00", on the zone's own clock. */
export function formatFiring(time: Date | string, timeZone: string): string {
  return new Date(time).toLocaleString("en-US", {
    ...({ timeZone, weekday: "short", month: "short", day: "numeric" } as const),
    ...({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const),
  });
}

function checkZone(timeZone: string): string {
  try {
    const known = new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone;
    // Intl mends the case, but it also gives some cities their former names.
    return known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
  } catch {
    throw new MusterError(
      "invalid-input",
      `"${timeZone}" is no time zone. Give a name such as Europe/Berlin, America/New_York or UTC.`,
    );
  }
}
