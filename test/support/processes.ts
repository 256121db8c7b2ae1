import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";

/** A `sleep` that can be told from every other process on the machine, inside a sandbox too. */
export function markedSleep() {
  const command = `sleep 600.${randomInt(1e9)}`;
  const running = () =>
    execFileSync("ps", ["-eo", "args"], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.trim() === command).length;
  return { command, running };
}
