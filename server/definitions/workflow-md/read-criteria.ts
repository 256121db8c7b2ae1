import { errorMessage } from "@/server/core/errors";
import { isRecord, type JsonSchema, parseJson } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";
import { compileSchema } from "./check-criteria";
import { toSkeleton } from "./criterion-skeleton";
import { hasText, invalid, isRule, type Line } from "./lines";
import type { Check, Criterion, MarkdownWorkflow, Stream, TextPattern, ValueTest } from "./markdown-workflow";
import {
  labelOf,
  readPattern,
  splitLabel,
  straightenQuotes,
  unquote,
  withoutBullet,
  withoutCodeSpan,
} from "./typed-text";

type Reading = Pick<Criterion, "check" | "negated">;

const MAX_CRITERIA = 100;
const MAX_STATEMENT_LENGTH = 4000;
const FORMS =
  'These work: Exit code 0; Output contains "text"; Output does not contain "text"; Output matches /regex/; ' +
  'Output contains URL matching `regex`; HTTP status 200; Response status field is "done"; ' +
  "Response result field is non-empty; Output is valid JSON; JSON matches schema {…}. " +
  'Anything else can be decided by a model, as in "Judge: The summary names every change", or by a "## Verify Command".';

const NEGATION = /\b(?:not|never|no|non|neither)\b/g;
const HELPER_WORDS = /\b(?:the|an?|must|should|shall|will|does|do|to|be|is|are|was|has|have|with)\b/g;
const STREAM = "(output|stdout|stderr|response|body|result|answer|json)";
const VERBS: [RegExp, "contains" | "equals" | "starts" | "ends", "text" | "regex" | "either"][] = [
  [
    /^(?:(?:contains?|includes?) )?(?:(?:url|link|text|line) (?:that )?)?match(?:es|ing)?(?: (?:pattern|regexp?|regular expression))?/,
    "contains",
    "regex",
  ],
  [/^(?:contains?|includes?) (?:regexp?|regular expression)/, "contains", "regex"],
  [/^(?:contains?|includes?) (?:pattern|url)/, "contains", "either"],
  [
    /^(?:contains?|includes?|mentions?|prints?|shows?|says?)(?: (?:text|string|word|phrase))?/,
    "contains",
    "text",
  ],
  [/^(?:starts?|begins?)/, "starts", "text"],
  [/^ends?/, "ends", "text"],
  [/^(?:equals?|exactly)?/, "equals", "text"],
];

export function readCriteria(lines: Line[]): Pick<MarkdownWorkflow, "criteria" | "criteriaNeeded"> {
  const items = joinLines(lines.filter((line) => hasText(line) && !isRule(line) && line.role !== "fence"));
  const intro =
    /^(?:(all)|any|either|at least one|one or more|one)(?: of)?(?: these| the following)?(?: must (?:hold|pass|be true|be met))?$/.exec(
      labelOf(items[0]?.text ?? ""),
    );
  const excess = items[MAX_CRITERIA];
  if (excess)
    throw invalid(excess, `there are more than ${MAX_CRITERIA} criteria. Move some to a Verify Command.`);
  return {
    criteria: items.slice(intro ? 1 : 0).flatMap(readCriterion),
    criteriaNeeded: intro && !intro[1] ? "any" : "all",
  };
}

function hasBullet({ text }: Line): boolean {
  return withoutBullet(text) !== text.trim();
}

/** A schema, or a bullet's statement for the judge, may run on below. A statement does so in indented lines. */
function joinLines(lines: Line[]): Line[] {
  const items: Line[] = [];
  for (const line of lines) {
    const last = items.at(-1);
    const continues =
      last &&
      (statementIn(last.text) === null
        ? /^[^"“`]*schema/i.test(last.text) && /^\s*[{}[\]"“]/.test(line.text)
        : hasBullet(last) && /^\s/.test(line.text) && !hasBullet(line) && statementIn(line.text) === null);
    if (continues) last.text += ` ${line.text.trim()}`;
    else items.push({ ...line });
  }
  return items;
}

function readCriterion(line: Line): Criterion[] {
  const text = withoutCodeSpan(withoutBullet(line.text)).replace(/^\*\*([^*]+)\*\*$/, "$1");
  const readings = readStatement(line, text) ?? readSchema(line, text) ?? readSentence(line, text);
  if (!readings) throw invalid(line, `the criterion "${truncate(text, 200)}" cannot be understood. ${FORMS}`);
  return readings.map((reading) => ({ line: line.number, text, ...reading }));
}

function statementIn(text: string): string | null {
  const labelled = splitLabel(text);
  return labelled?.label === "judge" ? labelled.value : null;
}

function readStatement(line: Line, text: string): Reading[] | null {
  const written = statementIn(text);
  if (written === null) return null;
  const statement = unquote(written).trim();
  if (statement && statement.length <= MAX_STATEMENT_LENGTH)
    return [{ check: { kind: "judge", statement }, negated: false }];
  throw invalid(
    line,
    `write a statement of at most ${MAX_STATEMENT_LENGTH} characters after "Judge:", as in "Judge: The summary names every change".`,
  );
}

function readSchema(line: Line, text: string): Reading[] | null {
  const json =
    /^(?:the )?(?:(?:json|response|output|body) )+(?:must |should )?match(?:es)? (?:the |this )?(?:json )?schema:?(.*)$/i.exec(
      text,
    )?.[1];
  if (json === undefined) return null;
  const schema = parseJson(straightenQuotes(withoutCodeSpan(json.trim())));
  if (!isRecord(schema))
    throw invalid(line, 'write the schema as JSON after the criterion, such as {"required": ["id"]}.');
  try {
    compileSchema(schema as JsonSchema);
  } catch (error) {
    throw invalid(line, `the schema is not valid: ${errorMessage(error)}.`);
  }
  return [{ check: { kind: "schema", schema: schema as JsonSchema }, negated: false }];
}

function readSentence(line: Line, text: string): Reading[] | null {
  if (text.length > 2000 || /‹\d+›/.test(text)) return null;
  const { skeleton, operands } = toSkeleton(text);
  const clauses = skeleton.split(/(?:,? and|;) (?=(?:the )?(?:exit|output|stdout|stderr|response|http)\b)/i);
  const readings = clauses.map((clause) => readClause(line, clause, operands));
  return readings.every((reading) => reading !== null) ? readings : null;
}

function readClause(line: Line, clause: string, operands: string[]): Reading | null {
  const ignoreCase = /\(?\b(?:case[ -]insensitive(?:ly)?|ignor(?:e|ing) case|in any case)\b\)?/i;
  const [withoutField, field] = takeField(clause.replace(ignoreCase, ""), operands);
  const spelled = withoutField
    .toLowerCase()
    .replace(/\bcan(?:not|['’]t)|\bwon['’]t|n['’]t\b|!==?|≠/g, " not ")
    .replace(/\bnon(?=zero|empty)/, "non ")
    .replace(/\b(?:lacks|excludes|omits)\b/, "not contains")
    .replace(/\b(?:missing|absent)\b/, "not exists");
  const negations = spelled.match(NEGATION)?.length ?? 0;
  const words = spelled
    .replace(NEGATION, " ")
    .replace(HELPER_WORDS, " ")
    .replace(/(?<![<>])=+|[*_:]|(?<!\d)-(?!\d)|[.;]\s*$/g, " ")
    .replace(/\s+/g, " ")
    .trim();
  const operandAt = (index: string): string => operands[Number(index)] ?? "";
  const check =
    (field === null
      ? readStatus(words.replace(/‹(\d+)›/g, (_, index: string) => unquote(operandAt(index))))
      : null) ??
    readValue(words, field, (index, meant) => {
      const pattern = readOperand(line, operandAt(index), meant);
      return ignoreCase.test(clause) ? { ...pattern, flags: `${pattern.flags.replace("i", "")}i` } : pattern;
    });
  if (!check || negations > 1) return null;
  // "Does not contain A and B" and "contains A and not B" could each be taken two ways.
  const several = "patterns" in check && check.patterns.length > 1;
  if (negations === 1 && several && (check.need === "all" || /›.*\b(?:not|no|never)\b/.test(spelled)))
    return null;
  if (negations === 1 && /\d.*\b(?:not|no|non|never)\b/.test(spelled) && "ranges" in check) return null;
  return { check, negated: negations === 1 };
}

/** Takes the name out of `status field` or `field status`, before its words can be read as grammar. */
function takeField(clause: string, operands: string[]): [string, string | null] {
  const found =
    /(?<=^|\s)(?!(?:the|an?|response|json|output|has|have|no)\s)([\w$.[\]-]+|‹\d+›)\s+field\b/i.exec(
      clause,
    ) ??
    /\bfield\s+(?!(?:is|must|should)\s)([\w$.[\]-]+|‹\d+›)/i.exec(clause) ??
    /(?<=response )(output|json) field\b/i.exec(clause);
  if (!found?.[1]) return [clause, null];
  const name = found[1].startsWith("‹") ? unquote(operands[Number(found[1].slice(1, -1))] ?? "") : found[1];
  const path = name.replace(/^\$?\./, "");
  return [clause.replace(found[0], " field "), /[a-z][A-Z]/.test(path) ? path : path.toLowerCase()];
}

function readStatus(sentence: string): Check | null {
  const words = sentence.replace(
    / \((?![^)]*\b(?:or|and|unless|except|if|but|only|also)\b) ?[a-z][^()]*\)$/,
    "",
  );
  const exit =
    /^(?:(?:command|process|script|it|run) )?(?:exit(?:s|ed)?|returns?)(?: ?code| status)*(?: of| equals?)? (.+)$/.exec(
      words,
    );
  const http =
    /^(?:(?:http|response|status|code|returns|responds) )+(?:of |equals? )?(.+?)(?: ok| created| accepted)?$/.exec(
      words,
    );
  for (const [kind, list] of [
    ["http-status", http?.[1]],
    ["exit-code", exit?.[1]],
  ] as const) {
    const ranges = list?.split(/,? n?or |, ?/).map((item) => readRange(item, kind === "http-status"));
    if (ranges?.every((range) => range !== null)) return { kind, ranges };
  }
  return null;
}

function readRange(item: string, isHttp: boolean): [number, number] | null {
  if (!isHttp)
    return /^(?:zero|successfully|cleanly)$/.test(item)
      ? [0, 0]
      : /^\d{1,3}$/.test(item)
        ? [Number(item), Number(item)]
        : null;
  const [, least, most = least] = /^([1-5](?:\d\d|xx))(?:[-–]([1-5]\d\d))?$/.exec(item) ?? [];
  return least && most ? [Number(least.replace("xx", "00")), Number(most.replace("xx", "99"))] : null;
}

type PatternAt = (index: string, meant: TextPattern["as"]) => TextPattern;

function readValue(words: string, field: string | null, patternAt: PatternAt): Check | null {
  const sentence = words
    .replace(/^(?:returned url|url returned|returns url|url)\b/, "output url")
    .replace(/^standard error/, "stderr")
    .replace(/^standard output/, "stdout");
  const subject = new RegExp(
    `^(?:(?:command|agent|final|http) )?(?:${STREAM}(?: |$))*${field === null ? "" : "field ?"}`,
  ).exec(sentence);
  if (!subject) return null;
  const stream: Stream = subject[1] === "stdout" || subject[1] === "stderr" ? subject[1] : "output";
  const predicate = sentence.slice(subject[0].length);
  if (field === null && stream !== "stderr" && /^(?:valid|parses as) json$/.test(predicate)) {
    return { kind: "schema", schema: {} };
  }
  if (subject[0] === "" && !/^(?:contain|include|match|print)/.test(predicate)) return null;
  const test = readTest(predicate, field !== null, patternAt);
  return test && { kind: "value", stream, field, ...test };
}

function readTest(predicate: string, ofField: boolean, patternAt: PatternAt): ValueTest | null {
  if (/^(?:empty|blank)$/.test(predicate)) return { test: "empty" };
  if (ofField && /^(?:exists?|present|set|defined|)$/.test(predicate)) return { test: "exists" };
  if (/^(?:contains?|includes?) (?:url|link)$/.test(predicate)) {
    return { test: "contains", need: "any", patterns: [{ text: "https?://\\S+", as: "regex", flags: "" }] };
  }
  for (const [verb, test, meant] of VERBS) {
    const said = verb.exec(predicate)?.[0];
    const list =
      said === undefined
        ? ""
        : predicate
            .slice(said.length)
            .trim()
            .replace(/^(?:both|either) /, "");
    if (!/^‹\d+›(?: (?:, )?(?:and |n?or )?‹\d+›)*$/.test(list)) continue;
    const any = list.includes("or");
    if (any && list.includes("and")) return null;
    const patterns = [...list.matchAll(/\d+/g)].map(([index]) => patternAt(index, meant));
    if (test !== "equals" && patterns.some(({ text }) => text === "")) return null;
    return { test, patterns, need: any ? "any" : "all" };
  }
  return null;
}

function readOperand(line: Line, operand: string, meant: TextPattern["as"]): TextPattern {
  const quoted = /^["“”„'‘]/.test(operand);
  const text = quoted ? operand.slice(1, -1).replaceAll('\\"', '"') : withoutCodeSpan(operand);
  if (meant !== "text") return readPattern(line, text, meant);
  // After "contains", only what is unmistakably a pattern is read as one.
  const isPattern = /\\[dswSb]|\.[*+]/.test(text) || operand.startsWith("/");
  return isPattern ? readPattern(line, text, "either") : { text, as: "text", flags: "" };
}
