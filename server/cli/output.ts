import { stripVTControlCharacters, styleText } from "node:util";

export const EXIT = { success: 0, failed: 1, badInput: 2, notFinished: 3 } as const;

/** Read from the raw words, because errors of parsing must be JSON too. */
const wantsJson = process.argv.includes("--json");

// Progress may go to a file on a full disk, which is no reason to end the work.
process.stderr.on("error", () => undefined);

/** A command's one answer: `value` with --json, and otherwise the text. */
export function printAnswer(value: unknown, text: () => string): void {
  process.stdout.write(`${wantsJson ? JSON.stringify(value) : text()}\n`);
}

/** The same for an answer that must reach a file or a pipe unchanged. A terminal gets it as plain text. */
export function printBytes(value: unknown, bytes: Buffer): void {
  if (wantsJson || process.stdout.isTTY) printAnswer(value, () => plain(bytes.toString()));
  else process.stdout.write(bytes);
}

export function printProgress(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printError(error: { code: string; message: string; line?: number; id?: string }): void {
  if (wantsJson) printAnswer({ error }, String);
  else printProgress(`${paint("red", "Error:", process.stderr)} ${plain(error.message)}`);
}

/** Text from a script, a model or a teammate, with nothing left in it that a terminal would obey. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "");
}

export type Style = "red" | "green" | "yellow" | "cyan" | "dim" | "bold";

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text) : text;
}

/** Lines up cells in columns. Each cell is made plain and kept to one line. */
export function table(rows: string[][], indent = ""): string {
  const cells = rows.map((row) => row.map((cell) => plain(cell).replace(/\s+/g, " ")));
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const widths = (cells[0] ?? []).map((_cell, column) => widthOf(column));
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return cells.map((row) => indent + line(row).trimEnd()).join("\n");
}
