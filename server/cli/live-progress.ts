import type { createLogUpdate } from "log-update";
import { paint } from "./output";

let terminal: Promise<ReturnType<typeof createLogUpdate>> | undefined;

/** Prints `lines` for good. In a terminal, `status` stays below them until the next call; null removes it. */
export async function printLiveProgress(lines: string[], status: string | null): Promise<void> {
  const { stderr } = process;
  const text = lines.map((line) => `${line}\n`).join("");
  if (!stderr.isTTY) return void stderr.write(text);
  // Hiding the cursor would install signal handlers beside the command's own.
  terminal ??= import("log-update").then((library) => library.createLogUpdate(stderr, { showCursor: true }));
  const statusLine = await terminal;
  // Its own `persist` would drop the lines that do not fit on the screen.
  if (text || status === null) statusLine.clear();
  stderr.write(text);
  if (status !== null) statusLine(paint("cyan", status, stderr));
}
