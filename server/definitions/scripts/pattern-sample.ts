import { compilePattern } from "@/server/core/json-schema";

const MAX_LENGTH = 10_000;
const CANDIDATES = Array.from(
  "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ _-./:@#+*=,;!?()[]{}<>|\\'\"`~$%^&\n\t",
);
/** A group's opening, a class, an escape or one character; then its quantifier, if any. */
const TOKEN =
  /(\((?:\?(?:[:=!]|<[=!]|<\w+>))?|\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\u\w{4}|\\x\w\w|\\.|.)(?:([*+?])\??|\{(\d+)(,\d*)?\}\??)?/gsu;

interface Group {
  text: string;
  /** Only the first alternative is written, and nothing of a lookaround. */
  isClosed: boolean;
}

/**
 * Text that matches a pattern without lookarounds or back references. Each `variant` gives another text where the
 * pattern has room for one, and `stretch` lengthens repeats.
 */
export function samplePattern(pattern: string, variant: number, stretch = 0): string {
  const outer: Group[] = [];
  let group: Group = { text: "", isClosed: false };
  let rest = variant;
  let spare = stretch;

  function pick(atom: string): string {
    if (/^(\^|\$|\\[bB1-9k])$/.test(atom)) return "";
    if (!/^[[\\.]/.test(atom)) return atom;
    const matcher = compilePattern(`^${atom}$`);
    const fitting = CANDIDATES.filter((candidate) => matcher.test(candidate));
    const plain = fitting.filter((candidate) => /[a-z\d]/i.test(candidate));
    const choices = plain.length > 0 ? plain : fitting.slice(0, 1);
    if (choices.length === 0) return Array.from(atom).find((character) => matcher.test(character)) ?? "";
    const choice = choices[rest % choices.length] ?? "";
    rest = Math.floor(rest / choices.length);
    return choice;
  }

  for (const [, atom = "", sign, least, range] of pattern.matchAll(TOKEN)) {
    if (atom === "|") {
      group.isClosed = true;
    } else if (atom.startsWith("(")) {
      outer.push(group);
      group = { text: "", isClosed: /[=!]$/.test(atom) };
    } else {
      const inner = atom === ")" ? group.text : undefined;
      if (inner !== undefined) group = outer.pop() ?? group;
      const minimum = sign === "?" ? 0 : Number(least ?? 1);
      const isOpen = sign === "*" || sign === "+" || range === ",";
      const maximum = isOpen ? MAX_LENGTH : range ? Number(range.slice(1)) : minimum;
      for (let index = 0; index < maximum && !group.isClosed && group.text.length < MAX_LENGTH; index++) {
        if (index >= minimum && spare <= 0 && (rest === 0 || inner !== undefined)) break;
        const text = inner ?? pick(atom);
        if (text === "") break;
        if (index >= minimum) spare -= text.length;
        group.text += text;
      }
    }
  }
  return group.text;
}
