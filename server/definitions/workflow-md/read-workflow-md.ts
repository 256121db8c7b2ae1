import { createHash } from "node:crypto";
import { lostCharacterWarnings } from "@/server/core/text/lost-characters";
import { normalizeFileText } from "@/server/core/text/text";
import { invalid, readLines } from "./lines";
import type { MarkdownWorkflow } from "./markdown-workflow";
import { readRecovery, readRuleTable } from "./read-category-notes";
import { readConstraints } from "./read-constraints";
import { readCriteria } from "./read-criteria";
import { readFixtures } from "./read-fixtures";
import { readCommand, readSubject } from "./read-subject";
import { readSections } from "./sections";
import { unquote } from "./typed-text";
import { looksLikeEvals, readEvals } from "@/server/definitions/skills/read-evals";
import { readRequires } from "./read-requires";

const MAX_NAME_LENGTH = 100;
const BARE_CLEANUP = '"Cleanup" is read as a note. To run it after each trial, name it "Cleanup Command".';
const TOP = { number: 1 };

/** Reads a skill's evals.json too. Throws a MusterError that names the line. `fallbackName` serves a file without a title: its folder, say. */
export function readWorkflowMd(text: string, fallbackName = ""): MarkdownWorkflow {
  if (looksLikeEvals(text)) return readEvals(normalizeFileText(text), fallbackName);
  const { lines, frontMatter } = readLines(text);
  const { title, sections } = readSections(lines);
  if (!sections.run)
    throw invalid(
      TOP,
      'there is no "## Run Command" section. Add one that says how to run the workflow once.',
    );
  const source = normalizeFileText(text);
  const fixtures = readFixtures(sections.fixtures?.lines ?? []);
  const { constraints, warnings } = readConstraints(sections.constraints?.lines ?? []);
  const workflow: MarkdownWorkflow = {
    name: readName(title, frontMatter, fallbackName),
    source,
    hash: createHash("sha256").update(source).digest("hex"),
    subject: readSubject(sections.run, fixtures[0] ?? null),
    ...readCriteria(sections.criteria?.lines ?? []),
    fixtures,
    constraints,
    warnings: [
      ...lostCharacterWarnings(source),
      ...warnings,
      ...(/^#+ *clean-? ?up *$/im.test(source) ? [BARE_CLEANUP] : []),
    ],
    setup: readCommand(sections.setup),
    rebuild: readCommand(sections.rebuild),
    verify: readCommand(sections.verify),
    cleanup: readCommand(sections.cleanup),
    requires: readRequires(sections.requires?.lines ?? []),
    recovery: readRecovery(sections.recovery?.lines ?? []),
    rules: readRuleTable(sections.rules?.lines ?? []),
  };
  requireCheckable(workflow, sections.criteria?.heading ?? TOP);
  return workflow;
}

function readName(title: string | null, frontMatter: string, fallbackName: string): string {
  const titled = title
    ?.replaceAll("**", "")
    .replace(/^workflow\s*(?:[:：]|\s[–—-]\s|[–—])/i, "")
    .trim();
  const declared = /^(?:name|title)\s*[:=](.*)$/im.exec(frontMatter)?.[1]?.trim();
  const name = unquote([titled, declared].find(Boolean) ?? fallbackName).trim();
  if (name && name.length <= MAX_NAME_LENGTH) return name;
  throw invalid(
    TOP,
    `start the file with "# Workflow: <name>", with a name of at most ${MAX_NAME_LENGTH} characters.`,
  );
}

function requireCheckable(
  { criteria, fixtures, subject, verify }: MarkdownWorkflow,
  heading: { number: number },
): void {
  const hasPatterns =
    fixtures.length > 0 &&
    fixtures.every(({ successPattern, statements = [] }) => successPattern ?? statements.length > 0);
  if (criteria.length === 0 && !verify && !hasPatterns) {
    throw invalid(
      heading,
      'nothing says what success is. List it under "## Success Criteria", as in "- Exit code 0".',
    );
  }
  const misplaced = subject.kind !== "http" && criteria.find(({ check }) => check.kind === "http-status");
  if (misplaced) {
    throw invalid(
      { number: misplaced.line },
      'only a request, such as "GET https://…", has an HTTP status. Check the exit code or the output.',
    );
  }
}
