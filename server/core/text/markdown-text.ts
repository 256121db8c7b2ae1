const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** What GitHub turns into a mention, a reference or a link. It finds those after it has undone any escapes. */
const LINK_START = /@|#(?=\d)|GH-(?=\d)|:(?=\/\/)|www(?=\.)/gi;
const ZERO_WIDTH_SPACE = "\u200B";

/** Text for one line or table cell of Markdown, in which it can format nothing, link nowhere and notify nobody. */
export function markdownText(text: string): string {
  return text
    .toWellFormed()
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ")
    .trim()
    .replace(LINK_START, `$&${ZERO_WIDTH_SPACE}`)
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#+=-]|(?<=^\d{1,9})[.)](?= )/gu, "\\$&")
    .replace(/[&<>]/g, (character) => ENTITIES[character] ?? "");
}

/** The cells are Markdown already. */
export function markdownTable(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
