export function truncate(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).toWellFormed()}…`;
}

/** Makes text fit a plain column: SQLite cuts it at a NUL, and PostgreSQL refuses one. */
export function storableText(text: string, maxLength = 4000): string {
  return truncate(text, maxLength).replaceAll("\0", "\uFFFD").toWellFormed();
}

/** Removes what editors and operating systems add to a file: a byte order mark and carriage returns. */
export function normalizeFileText(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** `count(3, "agent")` is "3 agents". */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  // The first use of a locale takes a command 20 ms.
  const figure = Number.isInteger(amount) && amount < 1000 ? amount : amount.toLocaleString("en-US");
  return `${figure} ${amount === 1 ? noun : plural}`;
}

/** A Markdown code block. Its fence is longer than any inside, so the text cannot close it. */
export function fenced(text: string, language = "text"): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
