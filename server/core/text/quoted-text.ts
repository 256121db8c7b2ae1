const FENCED = /^[ \t>]*(`{3,}|~{3,})[^`\n]*$[^]*?(?:^[ \t>]*\1[`~]*[ \t]*$|$(?![^]))/gm;
const INLINE = /^(?: {4}|\t| {0,3}>).*$|(`{1,3})[^`\n][^\n]{0,2000}?\1|"(?:[^"\\\n]|\\.)*"/gm;

/**
 * Tells whether a position lies in a code block, a code span, a block quote or double quotes. Markup that stands
 * there is being talked about.
 */
export function quotedIn(text: string): (position: number) => boolean {
  const blank = (quote: string): string => "\0".repeat(quote.length);
  const rest = text.replace(FENCED, blank).replace(INLINE, blank);
  return (position) => rest[position] === "\0";
}
