import { hasText, invalid, joinLines, type Line, trimLines } from "./lines";
import type { AgentPrompt, Command, Fixture, HttpRequest, SavedScript, Subject } from "./markdown-workflow";
import { fillText } from "./placeholders";
import type { Section } from "./sections";
import { labelOf, splitLabel, straightenQuotes, unquote, withoutBullet, withoutCodeSpan } from "./typed-text";

const PROMPT_LABEL = /^(agent prompt( template)?|prompt( template)?|agent)$/;
const SCRIPT_LABEL = /^((saved |workflow )?script|(saved )?workflow)$/;
const SHELL_LABEL = /^(shell( command)?|command|run)$/;
const REQUEST = /^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\s+(\S.*?)(?: HTTP\/[\d.]+)?$/i;

export function readSubject(section: Section, fixture: Fixture | null): Subject {
  const lines = trimLines(section.lines).filter((line) => line.role !== "fence");
  const command = readSkillPrompt(trimLines(section.lines)) ?? readCommand(section);
  if (!command)
    throw invalid(
      section.heading,
      "the Run Command is empty. Write a shell command, a prompt, a request or a script.",
    );
  if (command.kind === "agent") return command;
  // Words above a fence describe it.
  const fenced = lines.findIndex((line) => line.role === "code" && hasText(line));
  const read = (from: Line[]): Subject | null => readRequest(from, fixture) ?? readScript(from);
  return read(lines) ?? (fenced > 0 ? read(lines.slice(fenced)) : null) ?? command;
}

export function readCommand(section: Pick<Section, "lines"> | undefined): Command | null {
  const lines = trimLines(section?.lines ?? []);
  const prompt = readPrompt(lines);
  if (prompt) return prompt;
  const code = lines.filter((line) => line.role === "code");
  const text = lines.some((line) => line.role === "fence") ? joinLines(code) : bareCommand(lines);
  const command = straightenQuotes(text.trim().replace(/^\$ (?=.*$)/, ""));
  return command === "" || /^\(?(none|n\/a)\)?\.?$/i.test(command) ? null : { kind: "shell", command };
}

/** `Skill: <name>`, above a prompt that may do without its label, or below one. */
function readSkillPrompt(all: Line[]): AgentPrompt | null {
  const content = all.filter((line) => line.role !== "fence" && hasText(line));
  const isSkill = (line: Line | undefined): boolean =>
    line !== undefined && splitLabel(line.text)?.label === "skill";
  const [first, last] = [content[0], content.at(-1)];
  const isBelowQuote = content.slice(0, -1).some(({ text }) => /^\s*>/.test(text)) && last?.role === "text";
  const named = isSkill(first) ? first : isBelowQuote && isSkill(last) ? last : undefined;
  if (!named) return null;
  const skill = unquote(splitLabel(named.text)?.value ?? "");
  if (!skill) throw invalid(named, 'name the skill, as in "Skill: post-update".');
  const lines = trimLines(all.filter((line) => line !== named));
  const prompt = readPrompt(lines) ?? {
    kind: "agent",
    prompt: promptText(lines, named.role),
    systemPrompt: null,
  };
  if (!prompt.prompt)
    throw invalid(
      named,
      "the skill has no prompt. Write what a user would ask below it, each line starting with >.",
    );
  return { ...prompt, skill };
}

function bareCommand(lines: Line[]): string {
  const texts = withoutSentences(lines).map((line) => line.text);
  const labeled = splitLabel(texts[0] ?? "");
  if (labeled && SHELL_LABEL.test(labeled.label)) texts[0] = labeled.value;
  const items = texts.filter((text) => text.trim()).map(withoutBullet);
  const spans = items.filter((item) => withoutCodeSpan(item) !== item);
  const onlySpans = items.every((item) => spans.includes(item) || item.endsWith(":"));
  if (spans.length > 0 && onlySpans) return spans.map(withoutCodeSpan).join("\n");
  const isList = texts.every((text) => withoutBullet(text) !== text.trim() || !text.trim());
  return isList ? items.join("\n") : dedent(texts);
}

/** Drops a sentence that describes an unfenced command, from above or below it. */
function withoutSentences(lines: Line[]): Line[] {
  const isSentence = (line: Line): boolean => /^[A-Z][a-z]+(?: [a-z][\w',-]*){1,60}[.:]\s*$/.test(line.text);
  const [from, to] = [
    lines.findIndex((line) => hasText(line) && !isSentence(line)),
    lines.findLastIndex((line) => hasText(line) && !isSentence(line)),
  ];
  return from < 0 ? lines : lines.slice(from, to + 1);
}

function dedent(texts: string[]): string {
  const indent = Math.min(...texts.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  return texts.map((text) => text.slice(indent)).join("\n");
}

function readPrompt(lines: Line[]): AgentPrompt | null {
  const labelAt = (line: Line): string => splitLabel(line.text)?.label ?? labelOf(line.text);
  const content = lines.filter((line) => line.role !== "fence");
  const first = content.find(hasText);
  if (!first) return null;
  const labeled = content.find(
    (line) =>
      PROMPT_LABEL.test(labelAt(line)) &&
      (line === first ||
        (/^agent prompt|^prompt/.test(labelAt(line)) && line.role === "text" && !line.text.includes(">"))),
  );
  const quoted =
    first.role === "text" && /^\s*>/.test(first.text) && !/^\s*>\s?\S*[./]\w+\s*($|[;&])/.test(first.text);
  const start = quoted ? first : labeled;
  // Inside a here-document, such a label belongs to the command.
  if (!start || content.slice(0, content.indexOf(start)).some((line) => line.text.includes("<<")))
    return null;
  const system = content.find((line) => labelAt(line) === "system prompt" && !/^\s*>/.test(line.text));
  const textFrom = (from: Line, other: Line | undefined): string => {
    const end = other && other.number > from.number ? lines.indexOf(other) : undefined;
    const opening = from === first && quoted ? from.text : (splitLabel(from.text)?.value ?? "");
    return promptText([{ ...from, text: opening }, ...lines.slice(lines.indexOf(from) + 1, end)], from.role);
  };
  const prompt = textFrom(start, system);
  if (!prompt) throw invalid(start, "the prompt is empty. Write it below, each line starting with >.");
  const systemPrompt = system ? textFrom(system, start).replace(/^\(optional\b[^)]*\)\s*/i, "") : "";
  return { kind: "agent", prompt, systemPrompt: systemPrompt || null };
}

function promptText(all: Line[], labelRole: Line["role"]): string {
  const lines = trimLines(all);
  const wrapped = labelRole === "code" || (lines[0]?.role === "fence" && lines.at(-1)?.role === "fence");
  const texts = lines.filter((line) => !wrapped || line.role !== "fence").map((line) => line.text.trimEnd());
  const quoted = /^\s*>/.test(texts[0] ?? "");
  return straightenQuotes(dedent(quoted ? texts.map((text) => text.replace(/^\s*> ?/, "")) : texts).trim());
}

function readRequest([first, ...rest]: Line[], fixture: Fixture | null): HttpRequest | null {
  const [, method, target] = REQUEST.exec(withoutCodeSpan(withoutBullet(first?.text ?? ""))) ?? [];
  if (!first || !method || !target) return null;
  const url = unquote(target.replace(/^<(.*)>$/, "$1"));
  if (!/^https?:\/\//i.test(fillText(url, { fixture, marker: "" }))) {
    // `head ${file}` is a shell command.
    if (method !== method.toUpperCase()) return null;
    if (!url.startsWith("${"))
      throw invalid(first, `"${url}" is not a full address. Start it with http:// or https://.`);
  }
  const request: HttpRequest = {
    kind: "http",
    method: method.toUpperCase(),
    url,
    headers: {},
    body: null,
    pollUrl: null,
  };
  const body: string[] = [];
  for (const line of rest) readRequestLine(request, body, line);
  request.body = straightenQuotes(withoutCodeSpan(body.join("\n").trim())) || null;
  if (request.body && ["GET", "HEAD"].includes(request.method)) {
    throw invalid(first, `a ${request.method} request cannot have a body. Use POST, or remove the body.`);
  }
  return request;
}

function readRequestLine(request: HttpRequest, body: string[], line: Line): void {
  const labeled = splitLabel(withoutCodeSpan(withoutBullet(line.text)));
  const inBody = body.length > 0;
  if (labeled?.label === "poll") {
    request.pollUrl = unquote(withoutCodeSpan(labeled.value).replace(/^GET\s+/i, ""));
    if (!/^(https?:\/\/|\$\{)/i.test(request.pollUrl))
      throw invalid(line, 'write polling as "Poll: GET <full address>".');
  } else if (labeled?.label === "poll interval") {
    throw invalid(line, 'move the poll interval to "## Constraints".');
  } else if (labeled && /^headers?$/.test(labeled.label)) {
    if (labeled.value) addHeader(request, line, withoutCodeSpan(labeled.value));
  } else if (labeled?.label === "body" && !inBody) {
    body.push(labeled.value);
  } else if (labeled && (!inBody || /^(authorization|content type|accept|x .*)$/.test(labeled.label))) {
    addHeader(request, line, `${labeled.name}: ${labeled.value}`);
  } else if (inBody || /^\s*[{[]/.test(line.text)) {
    body.push(line.text);
  } else if (hasText(line)) {
    throw invalid(line, 'a request goes on with "Name: value" headers, "Body: …" and "Poll: GET …".');
  }
}

function addHeader(request: HttpRequest, line: Line, text: string): void {
  const header = splitLabel(text);
  if (!header || !/^[\w-]+$/.test(header.name))
    throw invalid(line, 'write each header on its own line, as "Name: value".');
  request.headers[header.name.toLowerCase()] = withoutCodeSpan(header.value);
}

function readScript(lines: Line[]): SavedScript | null {
  const [first, second, ...rest] = lines.filter(hasText);
  const named = first && splitLabel(first.text);
  if (!named || !SCRIPT_LABEL.test(named.label)) return null;
  if (!named.value) throw invalid(first, 'name the script, as in "Script: review".');
  const script = unquote(named.value);
  if (!second) return { kind: "script", script, args: null };
  const args = splitLabel(second.text);
  if (!args || !/^arg(ument)?s$/.test(args.label))
    throw invalid(second, 'only "Args: …" may follow the script\'s name.');
  return {
    kind: "script",
    script,
    args: straightenQuotes(withoutCodeSpan(`${args.value}\n${joinLines(rest)}`.trim())),
  };
}
