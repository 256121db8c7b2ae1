import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { BoundedText } from "@/server/platform/bounded-text";
import { AGENT_MARKER, isMusterSetting } from "@/server/platform/command-variables";
import type { Environment, Variables } from "@/server/platform/environment";
import { type ProcessTreeOptions, startProcessTree } from "@/server/platform/process-tree";
import { withDirectLoopback } from "@/server/platform/proxies";

const COMPLAINT_LENGTH = 1000;
/** Lets the last output arrive. Only a command that was left running keeps the pipes open for longer. */
const DRAIN_MS = 500;

/** A running agent program that is spoken to in lines. */
export interface Program {
  onLine(listener: (line: string) => void): void;
  write(message: object): void;
  /** Resolves, with its last words, when the program has exited. */
  exited: Promise<string>;
  /** Closes its input, gives it this long to save its state and exit, then ends all that it started. */
  end(graceMs?: number): Promise<void>;
}

/** The program gets the person's environment, as when they start it themselves, but nothing that opens Muster. */
export async function startProgram(env: Environment, options: ProcessTreeOptions): Promise<Program> {
  const own: Variables = Object.fromEntries(
    Object.entries(env.variables).filter(([name]) => !isMusterSetting(name)),
  );
  const variables = { ...withDirectLoopback(own), ...options.variables, [AGENT_MARKER]: "1" };
  const tree = await startProcessTree(env, { ...options, variables });
  const { stdin, stdout, stderr } = tree.child;
  const complaints = new BoundedText(COMPLAINT_LENGTH);
  stderr.setEncoding("utf8").on("data", (text: string) => complaints.append(text));
  // Writing to a program that has exited fails; its exit is what gets reported.
  stdin.on("error", () => undefined);
  const lines = createInterface({ input: stdout });
  const closed = new Promise((resolve) => tree.child.once("close", resolve));
  return {
    onLine: (listener) => lines.on("line", listener),
    write: (message) => stdin.write(`${JSON.stringify(message)}\n`),
    exited: tree.exitCode.then(async (code) => {
      await atMost(DRAIN_MS, closed);
      const ending = code === null ? "It was killed." : `It exited with status ${code}.`;
      return `${ending} ${stripVTControlCharacters(complaints.toString())}`.trim();
    }),
    async end(graceMs = 0) {
      stdin.end();
      await atMost(graceMs, tree.exitCode);
      await tree.end();
    },
  };
}

/** Waits for `work` to settle, but no longer than this. For steps of a shutdown, which must go on whatever happens. */
export async function atMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(limitMs, undefined, { signal: timer.signal })]).catch(() => undefined);
  timer.abort();
}
