import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS, utcDay } from "@/server/core/time";

const ROOM_MS = 3 * MINUTE_MS;

/** Caps, budgets and reports start anew at midnight UTC. A test of them that would run across it starts after it. */
export async function keepWithinOneDay() {
  while (utcDay(new Date()) !== utcDay(new Date(Date.now() + ROOM_MS))) await sleep(1000);
}
