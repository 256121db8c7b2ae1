import { hasText, invalid, isRule, type Line } from "./lines";
import type { Requirement } from "./markdown-workflow";
import { readCommand } from "./read-subject";
import { labelOf, splitLabel, straightenQuotes, unquote, withoutBullet } from "./typed-text";

const MAX_REQUIREMENTS = 20;
const NAME_LABEL = /^(workflow|script|skill)$/;
const COMMAND_LABEL = /^(shell( command)?|command|run)$/;

/** A fenced command or a prompt, or else a line for each prerequisite. */
export function readRequires(lines: Line[]): Requirement[] {
  const whole = readCommand({ lines });
  if (!whole) return [];
  if (whole.kind === "agent" || lines.some(({ role }) => role === "fence")) return [whole];
  const items = lines.filter((line) => hasText(line) && !isRule(line));
  const excess = items[MAX_REQUIREMENTS];
  if (excess)
    throw invalid(excess, `there are more than ${MAX_REQUIREMENTS} prerequisites. Put them in a script.`);
  return items.flatMap(readRequirement);
}

function readRequirement(line: Line): Requirement[] {
  const written = withoutBullet(line.text);
  const labeled = splitLabel(written);
  if (/^(none|n a)$/.test(labelOf(written))) return [];
  if (labeled && NAME_LABEL.test(labeled.label)) return [{ kind: "workflow", name: unquote(labeled.value) }];
  if (labeled && COMMAND_LABEL.test(labeled.label))
    return [{ kind: "shell", command: straightenQuotes(unquote(labeled.value)) }];
  return [{ kind: "either", text: straightenQuotes(unquote(written)) }];
}
