import { type AST, parseRegExpLiteral } from "@eslint-community/regexpp";

const ASCII = unitsBetween(0, 0x7f).replace("\n", "");
/** A UTF-16 unit is up to three bytes of UTF-8: a character, half of a long one, or the bytes behind a U+FFFD. */
const ANY_WIDE_UNIT = "[\\x80-\\xff]{1,3}";
const MAX_SPELLED_UNITS = 8;
let wideUnits: string | undefined;

/**
 * A ripgrep pattern over bytes that matches every line that this JavaScript one does, and perhaps more. What
 * ripgrep lacks, such as lookarounds, is left out. Null for syntax that cannot be widened.
 */
export function widenPattern(pattern: RegExp): string | null {
  function widenAll(alternatives: AST.Alternative[]): string {
    return `(?:${alternatives.map(({ elements }) => elements.map(widen).join("")).join("|")})`;
  }

  function widen(node: AST.Element): string {
    switch (node.type) {
      case "Assertion":
        if (node.kind === "start") return "^";
        if (node.kind === "end") return "\\r?$";
        return node.kind === "word" && !node.negate ? "\\b" : "";
      case "Backreference":
        return ".*";
      case "Group":
      case "CapturingGroup":
        return widenAll(node.alternatives);
      case "Quantifier":
        return `(?:${widen(node.element)}){${node.min},${node.max === Infinity ? "" : node.max}}`;
      case "Character":
        return bytesOf(new RegExp(`\\u${node.value.toString(16).padStart(4, "0")}`, `g${pattern.flags}`));
      default:
        return bytesOf(new RegExp(node.raw, `g${pattern.flags}`));
    }
  }

  try {
    // Later editions let a group change the flags.
    return `(?-u)${widenAll(parseRegExpLiteral(pattern, { ecmaVersion: 2024 }).pattern.alternatives)}`;
  } catch {
    return null;
  }
}

/** The bytes of what a pattern of one unit matches. JavaScript itself is asked, so classes and case keep its meaning. */
function bytesOf(unit: RegExp): string {
  const ascii = ASCII.match(unit)?.map(escapeBytes).join("");
  const wide = (wideUnits ??= unitsBetween(0x80, 0xffff)).match(unit) ?? [];
  const isSpelled = wide.length <= MAX_SPELLED_UNITS && !wide.some((it) => /[\ud800-\udfff\ufffd]/.test(it));
  const choices = [
    ...(ascii ? [`[${ascii}]`] : []),
    ...(isSpelled ? wide.map(escapeBytes) : [ANY_WIDE_UNIT]),
  ];
  return `(?:${choices.join("|")})`;
}

function escapeBytes(text: string): string {
  return Buffer.from(text).toString("hex").replace(/../g, "\\x$&");
}

function unitsBetween(first: number, last: number): string {
  const bytes = Buffer.alloc(2 * (last - first + 1));
  for (let unit = first; unit <= last; unit++) bytes.writeUInt16LE(unit, 2 * (unit - first));
  return bytes.toString("utf16le");
}
