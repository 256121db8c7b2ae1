import { parseJson } from "@/server/core/json";
import { MusterError } from "@/server/core/errors";
import { isMusterSetting } from "@/server/platform/command-variables";
import type {
  AgentPrompt,
  Command,
  HttpRequest,
  SavedScript,
  ShellCommand,
  Subject,
} from "./markdown-workflow";
import { fillText, PLACEHOLDER, type TrialValues, valueOf } from "./placeholders";
import { referToVariables } from "./shell-template";

/** Run `command` with sh or bash, with `env` added to its environment: the values are in there. */
export type FilledShell = ShellCommand & { env: Record<string, string> };
export type FilledSubject = FilledShell | AgentPrompt | HttpRequest | SavedScript;

type Environment = Readonly<Record<string, string | undefined>>;
type Lookup = (name: string) => string | undefined;

/** `environment` supplies a request's other variables, such as `${API_TOKEN}`, as a shell would. */
export function fillSubject(
  subject: Subject,
  trial: TrialValues,
  environment: Environment = {},
): FilledSubject {
  if (subject.kind === "http") return fillRequest(subject, trial, environment);
  if (subject.kind === "script") return { ...subject, args: fillArgs(subject.args, trial) };
  return fillCommand(subject, trial);
}

/** Fills a Setup, Rebuild, Verify or recovery command. */
export function fillCommand(command: Command, trial: TrialValues): FilledShell | AgentPrompt {
  if (command.kind === "agent") {
    const systemPrompt = command.systemPrompt && fillText(command.systemPrompt, trial);
    return { kind: "agent", prompt: fillText(command.prompt, trial), systemPrompt };
  }
  const env: Record<string, string> = {};
  const names: string[] = [];
  const text = referToVariables(command.command, (name, inArithmetic) => {
    const value = valueOf(name, trial);
    if (value === undefined) return null;
    // Bash evaluates what it finds in arithmetic, commands included.
    if (inArithmetic && !/^-?\d+$/.test(value))
      throw unfit(name, "a whole number, as it is used in arithmetic");
    if (!names.includes(name)) names.push(name);
    const variable = `MUSTER_${names.indexOf(name) + 1}_${name.replace(/\W/g, "_").toUpperCase()}`;
    env[variable] = value;
    return variable;
  });
  return { kind: "shell", command: text, env };
}

function fillArgs(args: string | null, trial: TrialValues): string | null {
  if (args !== null)
    return isJsonTemplate(args) ? fillJson(args, (name) => valueOf(name, trial)) : fillText(args, trial);
  const names = Object.keys(trial.fixture?.values ?? {});
  return names.length === 0
    ? null
    : JSON.stringify(Object.fromEntries(names.map((name) => [name, valueOf(name, trial)])));
}

function fillRequest(request: HttpRequest, trial: TrialValues, environment: Environment): HttpRequest {
  const lookup = (name: string): string => {
    const value = valueOf(name, trial) ?? (Object.hasOwn(environment, name) ? environment[name] : undefined);
    if (value === undefined && isMusterSetting(name))
      throw unfit(name, "set, and granted under Variables in the project's settings");
    if (value === undefined) throw unfit(name, "a fixture column or an environment variable");
    return value.toWellFormed();
  };
  const fill = (template: string, encode = (value: string): string => value): string =>
    template.replace(PLACEHOLDER, (_, name: string) => encode(lookup(name)));
  const headers = Object.fromEntries(
    Object.entries(request.headers).map(([name, value]) => [name, fill(value)]),
  );
  let { body } = request;
  if (body !== null) {
    const type = (headers["content-type"] ??= guessContentType(body, fill(body)));
    if (/json/i.test(type)) body = fillJson(body, lookup);
    else if (/urlencoded/i.test(type)) body = fill(body, encodeURIComponent);
    else body = fill(body, /xml|html/i.test(type) ? escapeMarkup : undefined);
  }
  const pollUrl = request.pollUrl && fillUrl(request.pollUrl, lookup);
  return { ...request, url: fillUrl(request.url, lookup), headers, body, pollUrl };
}

function guessContentType(template: string, filled: string): string {
  if (isJsonTemplate(template) || typeof parseJson(filled) === "object") return "application/json";
  return /^[\w.[\]-]+=/.test(template) ? "application/x-www-form-urlencoded" : "text/plain; charset=utf-8";
}

function isJsonTemplate(template: string): boolean {
  return /^[{[]/.test(template) && parseJson(fillJson(template, () => "0")) !== undefined;
}

function escapeMarkup(value: string): string {
  return value.replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Inside a string a value is escaped. Outside, it is one JSON value: itself if it is JSON, else a string. */
function fillJson(template: string, lookup: Lookup): string {
  let inString = false;
  return template.replace(new RegExp(`\\\\.|"|${PLACEHOLDER.source}`, "gu"), (found, name?: string) => {
    if (found === '"') inString = !inString;
    const value = name === undefined ? undefined : lookup(name);
    if (value === undefined) return found;
    if (inString) return JSON.stringify(value).slice(1, -1);
    return parseJson(value) === undefined ? JSON.stringify(value) : value;
  });
}

/** A value at the start is the base address, one in the host is a host, and any other is percent-encoded. */
function fillUrl(template: string, lookup: (name: string) => string): string {
  const url = template.replace(PLACEHOLDER, (placeholder, name: string, at: number) => {
    const value = lookup(name);
    if (at === 0) return template[placeholder.length] === "/" ? value.replace(/\/$/, "") : value;
    const before = template.slice(0, at);
    if (/[?#]/.test(before)) return encodeURIComponent(value);
    // An address resolves these however they are encoded.
    if (value === "." || value === "..") throw unfit(name, "more than dots, as it is part of a path");
    if (/[/?#]/.test(before.replace(/^\w+:\/\//, ""))) return encodeURIComponent(value);
    if (value.startsWith("/")) return value.split("/").map(encodeURIComponent).join("/");
    if (!/^[\w.:[\]-]*$/.test(value)) throw unfit(name, "a host or a port");
    return value;
  });
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new MusterError(
      "invalid-workflow",
      `${template} does not give a full address. It must start with http:// or https://.`,
    );
  }
  return url;
}

function unfit(name: string, needed: string): MusterError {
  return new MusterError("invalid-workflow", `\${${name}} must be ${needed}.`);
}
