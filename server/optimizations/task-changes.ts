/** A fix could pass by no longer doing the work. What plainly does that is refused, and what might is flagged. */
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import type {
  MarkdownWorkflow,
  ShellCommand,
  Subject,
} from "@/server/definitions/workflow-md/markdown-workflow";
import { PLACEHOLDER } from "@/server/definitions/workflow-md/placeholders";
import { invocationsOf, namedBy, programsOf, withoutComments } from "./command-words";
import type { Yardsticks } from "./yardstick-files";

const LISTED_FILES = 5;

/** These only steer a command line, so a fix may drop one. */
const STEERING = new Set([
  ":",
  "[",
  "cd",
  "echo",
  "exit",
  "export",
  "false",
  "for",
  "printf",
  "set",
  "sleep",
  "test",
  "timeout",
  "true",
]);

/** These can wait or try again, but neither print nor turn a failure into a success, so a fix may add one. */
const HARMLESS = /^(?:\[\[?|break|continue|export|for|set|sleep|test|exit [1-9]\d*)$/;

/** Why `after` does not run what `before` did, or null. `files` are the project's files that `before` names. */
export function findSwap(before: Subject, after: Subject, files: string[]): string | null {
  const lost = lostBy(before, after, files);
  const gained = before.kind === "shell" && after.kind === "shell" ? gainedPrograms(before, after) : [];
  const [news, names] = lost.length > 0 ? ["no longer runs", lost] : ["now runs", gained];
  if (names.length === 0) return null;
  return `Its Run Command ${news} ${names.slice(0, LISTED_FILES).join(", ")}. A fix may not replace the work with other work.`;
}

/** Why `after` hands its task a column that only the checks had, such as the expected answer, or null. */
export function findGivenAnswers(before: MarkdownWorkflow, after: MarkdownWorkflow): string | null {
  const { criteria, fixtures, verify } = before;
  const columns = Object.keys(fixtures[0]?.values ?? {});
  const namedIn = (part: unknown): string[] => {
    const names = Array.from(JSON.stringify(part).matchAll(PLACEHOLDER), ([, name]) => name?.toLowerCase());
    return columns.filter((column) => names.includes(column.toLowerCase()));
  };
  // A script without Args gets every column.
  const givenBy = ({ subject }: MarkdownWorkflow): string[] =>
    subject.kind === "script" && subject.args === null ? columns : namedIn(subject);
  const [had, has] = [givenBy(before), givenBy(after)];
  const gained = namedIn([criteria, fixtures, verify]).filter((it) => has.includes(it) && !had.includes(it));
  if (gained.length === 0) return null;
  return `Its Run Command now gets the column ${gained.join(", ")}, which trials are checked against. A fix may not read the test.`;
}

/** What a person should check before trusting the trials of a change, or null. */
export function findCaution(
  before: MarkdownWorkflow,
  after: MarkdownWorkflow,
  { shared }: Yardsticks,
  changedFiles: string[],
): string | null {
  const isChanged = (part: keyof MarkdownWorkflow): boolean => !isDeepStrictEqual(before[part], after[part]);
  const loaded = changedFiles.filter((file) => shared.includes(file)).slice(0, LISTED_FILES);
  const parts = [
    before.subject.kind !== "agent" && isChanged("subject") && "the Run Command",
    isChanged("setup") && "the Setup Command",
    isChanged("rebuild") && "the Rebuild Command",
    isChanged("recovery") && "the Recovery Commands",
    loaded.length > 0 && `what the verifier loads (${loaded.join(", ")})`,
  ].filter((part) => part !== false);
  if (parts.length === 0) return null;
  return `It changes ${parts.join(" and ")}, so trials could pass without the work being done. Read its diff.`;
}

function lostBy(before: Subject, after: Subject, files: string[]): string[] {
  switch (before.kind) {
    case "agent":
      return after.kind === "agent" ? [] : ["an agent"];
    case "script": {
      const isSame =
        after.kind === "script" && path.normalize(after.script) === path.normalize(before.script);
      return isSame ? [] : [`the script ${before.script}`];
    }
    case "http":
      return after.kind === "http" && hostOf(after.url) === hostOf(before.url)
        ? []
        : [`a request to ${hostOf(before.url)}`];
    case "shell":
      return after.kind === "shell" ? lostWords(before, after, files) : ["a command"];
  }
}

/** A program may move behind a wrapper, such as `timeout`. */
function lostWords(before: ShellCommand, after: ShellCommand, files: string[]): string[] {
  const words = namedBy({ ...after, command: withoutComments(after.command) });
  const names = new Set(words.map((word) => path.basename(word)));
  const programs = programsOf(before.command).map((program) => path.basename(program));
  const gone = programs.filter((program) => /^[\w.-]+$/.test(program) && !names.has(program));
  const lostPrograms =
    gone.length === programs.length ? gone : gone.filter((program) => !STEERING.has(program));
  const lost = [...new Set([...lostPrograms, ...files.filter((file) => !words.includes(file))])];
  if (lost.length > 0) return lost;
  // All are still named, but perhaps only as another program's arguments.
  const runs = invocationsOf(after.command);
  return invocationsOf(before.command).filter(
    (run) => !STEERING.has(run.split(" ")[0] ?? "") && !runs.includes(run),
  );
}

function gainedPrograms(before: ShellCommand, after: ShellCommand): string[] {
  const ran = invocationsOf(before.command);
  return [...new Set(invocationsOf(after.command))].filter(
    (run) => !ran.includes(run) && !HARMLESS.test(run),
  );
}

/** An address may hold placeholders, which URL would refuse. */
function hostOf(url: string): string {
  return /^(?:\w+:\/\/)?(?:[^/@]*@)?([^/?#]*)/.exec(url)?.[1] ?? url;
}
