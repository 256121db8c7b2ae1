import { MusterError } from "@/server/core/errors";

const BOM = "\uFEFF";

export interface Edit {
  oldText: string;
  newText: string;
  isEverywhere: boolean;
}

/** Gives new content the byte order mark and the line endings of the text that it replaces. */
export function inStyleOf(previous: string, content: string): string {
  const text = usesCrlf(previous) ? content.replace(/\r?\n/g, "\r\n") : content;
  return previous.startsWith(BOM) && !text.startsWith(BOM) ? BOM + text : text;
}

/** Matches whatever the line endings are, and leaves every character outside the matches as it was. */
export function applyEdit(
  text: string,
  { oldText, newText, isEverywhere }: Edit,
): { text: string; places: number } {
  const sought = withLf(oldText);
  const between = withLf(text).split(sought);
  const places = between.length - 1;
  if (places === 0) throw new MusterError("not-found", describeMiss(text, sought));
  if (places > 1 && !isEverywhere) {
    throw new MusterError(
      "conflict",
      `old_string occurs ${places} times, so nothing was changed. Add neighboring lines to single one out, or set replace_all.`,
    );
  }
  let position = 0;
  const kept = between.map((part) => {
    const end = advance(text, position, part.length);
    const original = text.slice(position, end);
    position = advance(text, end, sought.length);
    return original;
  });
  const replacement = withLf(newText).replaceAll("\n", usesCrlf(text) ? "\r\n" : "\n");
  return { text: kept.join(replacement), places };
}

function describeMiss(text: string, sought: string): string {
  const firstLine = sought.trim().split("\n", 1)[0]?.trim();
  const line = firstLine ? text.split("\n").findIndex((it) => it.includes(firstLine)) + 1 : 0;
  const hint =
    line > 0 ? ` Its first line is at line ${line}, but the whitespace or what follows differs.` : "";
  return `old_string is not in the file, so nothing was changed.${hint} Read the file again and copy the text exactly.`;
}

/** Moves on by `length` characters, counting CRLF as one. */
function advance(text: string, start: number, length: number): number {
  let position = start;
  for (let left = length; left > 0; left--) position += text.startsWith("\r\n", position) ? 2 : 1;
  return position;
}

function usesCrlf(text: string): boolean {
  return text.split("\r\n").length > text.split(/(?<!\r)\n/).length;
}

function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}
