import type { ScriptMeta, ScriptProblem } from "@/server/core/runs/script-protocol";
import { lineWithLostCharacter, lostCharacterWarnings } from "@/server/core/text/lost-characters";
import { globalUses } from "./global-uses";
import { findOptionDoubts } from "./option-warnings";
import { lineAt, propertyName, type Visit } from "./syntax";

const MAX_WARNINGS_OF_A_KIND = 20;
const ABSENT_GLOBALS = [
  "require",
  "process",
  "fetch",
  "Buffer",
  "crypto",
  "performance",
  "setInterval",
  "Intl",
  "meta",
];

const INVISIBLE = /(?![\t\n])[\p{Default_Ignorable_Code_Point}\p{Cc}\u2028\u2029]/gu;
/** Emoji, and scripts such as Persian and Hindi, need a joiner or a variation selector between visible characters. */
const NEEDED_INVISIBLE = new RegExp(
  [
    String.raw`\p{RGI_Emoji_Tag_Sequence}`,
    String.raw`\p{Emoji}[\uFE0E\uFE0F]\u200D?`,
    String.raw`[[\p{L}\p{M}\p{Extended_Pictographic}\p{Emoji_Modifier}]--[\p{ASCII}\p{DI}]][\u200C\u200D]`,
  ].join("|"),
  "gv",
);

/** What does not stop a script from loading, but its author or approver should know. */
export function findWarnings(source: string, visits: Visit[], meta: ScriptMeta): ScriptProblem[] {
  const warn = (found: Visit[], message: (visit: Visit) => string): ScriptProblem[] =>
    found
      .slice(0, MAX_WARNINGS_OF_A_KIND)
      .map((visit) => ({ message: message(visit), line: lineAt(source, visit.node.start) }));
  const unrepeatable = [...globalUses(visits, "Date"), ...globalUses(visits, "Math")].filter(bannedCall);
  const absent = ABSENT_GLOBALS.flatMap((name) => {
    const uses = globalUses(visits, name);
    // A script that tests for a global is ready for its absence.
    if (uses.some(({ parent }) => parent?.node.type === "UnaryExpression")) return [];
    return warn(
      uses.slice(0, 1),
      () => `${name} does not exist in a workflow script, so this throws if it is reached.`,
    );
  });
  return [
    ...lostCharacterWarnings(source).map((message) => ({ message, line: lineWithLostCharacter(source) })),
    ...hiddenCharacters(source),
    ...warn(
      unrepeatable,
      (use) =>
        `${bannedCall(use) ?? ""} throws if it is reached, since a resumed run must repeat the same prompts. Pass the value in args.`,
    ),
    ...absent,
    ...findOptionDoubts(visits, meta)
      .slice(0, MAX_WARNINGS_OF_A_KIND)
      .map(({ node, message }) => ({ message, line: lineAt(source, node.start) })),
  ].sort((first, second) => (first.line ?? 0) - (second.line ?? 0));
}

function bannedCall({ node, parent, key }: Visit): string | undefined {
  if (node.type !== "Identifier" || !parent) return undefined;
  const outer = parent.node;
  if (outer.type === "MemberExpression") {
    const call = `${node.name}.${propertyName(outer.property, outer.computed) ?? ""}()`;
    return call === "Date.now()" || call === "Math.random()" ? call : undefined;
  }
  if (node.name !== "Date" || key !== "callee") return undefined;
  if (outer.type === "CallExpression") return "Date()";
  return outer.type === "NewExpression" && outer.arguments.length === 0 ? "new Date()" : undefined;
}

/** They can make the text that a person approves read differently from the text that runs. */
function hiddenCharacters(source: string): ScriptProblem[] {
  const lines = source.replace(NEEDED_INVISIBLE, (needed) => " ".repeat(needed.length)).split("\n");
  const warnings = lines.flatMap((text, index) => {
    const [first, ...others] = text.matchAll(INVISIBLE);
    if (!first) return [];
    const code = (first[0].codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    const more = others.length > 0 ? `, and ${others.length} more on this line` : "";
    const message = `Hidden character U+${code} at column ${first.index + 1}${more}. The line may not do what it appears to do; remove the character or write it as an escape.`;
    return [{ message, line: index + 1 }];
  });
  const next = warnings[MAX_WARNINGS_OF_A_KIND];
  if (!next) return warnings;
  const message = `Hidden characters on ${warnings.length - MAX_WARNINGS_OF_A_KIND} more lines, starting here.`;
  return [...warnings.slice(0, MAX_WARNINGS_OF_A_KIND), { message, line: next.line }];
}
