import { readEvents } from "@/server/core/measurements/measurement-events";
import { contentHash } from "@/server/core/runs/replay-key";
import type { LogLevel } from "@/server/core/runs/script-protocol";
import { count } from "@/server/core/text/text";
import type { Rows } from "@/server/platform/database";
import type { Journal } from "./journal";

const MAX_LOG_LINES = 50_000;
const MAX_LOG_CHARACTERS = 32 * 1024 * 1024;

/** A run's log. A line that replay produces again is recognized by its content, and not stored twice. */
export class RunLog {
  /** How many stored copies of each line this drive has not yet produced again. */
  private readonly unmatched = new Map<string, number>();
  private readonly warned = new Set<string>();
  private lines = 0;
  private characters = 0;

  constructor(
    private readonly journal: Journal,
    stored: Pick<Rows.LogLine, "level" | "textJson">[],
  ) {
    for (const { level, textJson } of stored) {
      const hash = contentHash([level, textJson]);
      this.unmatched.set(hash, (this.unmatched.get(hash) ?? 0) + 1);
      this.lines++;
      this.characters += textJson.length;
    }
  }

  add(level: LogLevel, text: string): void {
    if (this.lines < MAX_LOG_LINES && this.characters < MAX_LOG_CHARACTERS) this.store(level, text);
    else
      this.warnOnce(
        `The log is full (${count(MAX_LOG_LINES, "line")} or 32 MB), so later lines are left out.`,
      );
  }

  warnOnce(text: string): void {
    if (this.warned.has(text)) return;
    this.warned.add(text);
    this.store("warning", text);
  }

  private store(level: LogLevel, text: string): void {
    const textJson = JSON.stringify(text);
    const hash = contentHash([level, textJson]);
    const copies = this.unmatched.get(hash) ?? 0;
    if (copies > 0) {
      this.unmatched.set(hash, copies - 1);
      return;
    }
    this.characters += textJson.length;
    this.journal.addLogLine({ position: this.lines++, level, textJson });
    // It counts with its line, so replay does not count it again.
    this.journal.addReported(readEvents([text]));
  }
}
