import { diffChars } from "diff";
import { hasText, invalid, type Line } from "./lines";
import { labelOf, splitLabel } from "./typed-text";

/** The first name of each is the usual one. A plural s makes no difference. */
const SECTION_NAMES = {
  run: ["Run Command", "Run", "Command"],
  criteria: ["Success Criteria", "Success Criterion", "Criteria", "Success"],
  fixtures: ["Fixtures", "Test Fixtures"],
  constraints: ["Constraints", "Limits"],
  setup: ["Setup Command", "Setup"],
  rebuild: ["Rebuild Command", "Rebuild"],
  verify: ["Verify Command", "Verification Command", "Verify", "Verification", "Verifier"],
  cleanup: ["Cleanup Command"],
  requires: ["Requires"],
  recovery: ["Recovery Commands", "Recovery"],
  rules: ["Category Rules", "Custom Rules", "Custom Category Rules"],
} as const;
type SectionKey = keyof typeof SECTION_NAMES;
const SECTION_KEYS = Object.keys(SECTION_NAMES) as SectionKey[];
const COMMAND_SECTIONS: SectionKey[] = [
  "run",
  "setup",
  "rebuild",
  "verify",
  "cleanup",
  "requires",
  "recovery",
];

export interface Section {
  heading: Line;
  lines: Line[];
}

export interface Heading {
  title: string;
  depth: number;
}

export function readHeading({ text, role }: Line): Heading | null {
  const [, marks, title] = role === "text" ? (/^(#{1,6})(?![#!])(.*)$/s.exec(text.trim()) ?? []) : [];
  return marks && title ? { title: title.replace(/\s#+$/, "").trim(), depth: marks.length } : null;
}

export function readSections(lines: Line[]): {
  title: string | null;
  sections: Partial<Record<SectionKey, Section>>;
} {
  const sections: Partial<Record<SectionKey, Section>> = {};
  let title: string | null = null;
  let open = null as (Section & { key: SectionKey; depth: number }) | null;
  for (const [index, line] of lines.entries()) {
    const heading: Heading | null =
      readHeading(line) ?? readPlainHeading(line, lines[index + 1], open?.lines);
    const inCommand: boolean = open !== null && COMMAND_SECTIONS.includes(open.key);
    // In an unfenced command, `# setup` is a shell comment.
    const isComment: boolean =
      inCommand && heading?.depth === 1 && (open?.depth !== 1 || hasText(lines[index - 1] ?? line));
    const subordinate: boolean =
      isComment || (open !== null && inCommand && (heading?.depth ?? 0) > open.depth);
    const named: Named | null = heading && nameSection(heading.title, subordinate);
    if (heading && named) {
      const earlier: Section | undefined = sections[named.key];
      if (earlier && named.key !== "recovery") {
        throw invalid(
          line,
          `a second ${SECTION_NAMES[named.key][0]} section. Merge it with the one on line ${earlier.heading.number}.`,
        );
      }
      open = { key: named.key, depth: heading.depth, heading: line, lines: earlier?.lines ?? [] };
      if (named.rest) open.lines.push({ ...line, text: named.rest });
      sections[named.key] = open;
    } else if (!heading || (open && (isComment || heading.depth > open.depth))) {
      open?.lines.push(line);
    } else {
      if (title === null && Object.keys(sections).length === 0) title = heading.title;
      else refuseMisspelling(line, heading.title);
      open = null;
    }
  }
  return { title, sections };
}

/** A heading that is underlined, bold, or just a section's name and a colon. */
function readPlainHeading(line: Line, next: Line | undefined, above: Line[] | undefined): Heading | null {
  const title = line.text.trim();
  if (line.role !== "text" || !/^[\p{L}*_]/u.test(title) || title.startsWith("* ")) return null;
  if (/^[*_]|:$/.test(title) && keyOf(title, true)) return { title, depth: 2 };
  if (!/^(={3,}|-{3,})$/.test(next?.text.trim() ?? "")) return null;
  const standsAlone = above === undefined || (above.some(hasText) && !hasText(above.at(-1) ?? line));
  const isTitle = standsAlone && (above === undefined || /^\p{Lu}[\p{L} ]*$/u.test(title));
  return isTitle || keyOf(title, false) ? { title, depth: 2 } : null;
}

interface Named {
  key: SectionKey;
  /** What follows the name on the heading's own line. */
  rest: string;
}

function nameSection(title: string, usualOnly: boolean): Named | null {
  const category = /^recover(?:y)?(?: commands?)?(?: for |\s?[:(–—-]\s?)(?!optional)([\w -]+)\)?$/i.exec(
    title,
  )?.[1];
  if (category) return { key: "recovery", rest: `${category}:` };
  const key = keyOf(title, usualOnly);
  if (key) return { key, rest: "" };
  const labeled = splitLabel(title);
  const inline = labeled && keyOf(labeled.name, true);
  return inline ? { key: inline, rest: labeled.value } : null;
}

function keyOf(title: string, usualOnly: boolean): SectionKey | undefined {
  const wanted = lettersOf(title);
  return SECTION_KEYS.find((key) =>
    SECTION_NAMES[key].slice(0, usualOnly ? 1 : undefined).some((name) => lettersOf(name) === wanted),
  );
}

function lettersOf(title: string): string {
  return labelOf(title)
    .replace(/\b(optional|required)\b|[\d ]/g, "")
    .replace(/s$/, "");
}

/** A misspelled Verify Command would otherwise pass for a note, and its check would never run. */
function refuseMisspelling(line: Line, title: string): void {
  const typed = lettersOf(title);
  // "Requirements" is a common heading for notes.
  const meant = SECTION_KEYS.filter((key) => key !== "requires")
    .map((key) => SECTION_NAMES[key][0])
    .find(
      (name) => typed.startsWith(lettersOf(name)) || diffChars(lettersOf(name), typed, { maxEditLength: 2 }),
    );
  if (meant)
    throw invalid(
      line,
      `there is no section "${title}". Write "## ${meant}", or give your notes another heading.`,
    );
}
