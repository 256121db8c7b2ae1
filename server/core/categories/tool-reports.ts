/** What an agent's tools said went wrong, which is better evidence than the agent's own account of it. */
import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { truncate } from "@/server/core/text/text";
import { stripColors } from "./message-words";

const MAX_REPORTS = 5;
const QUOTED_LENGTH = 2000;
const QUOTE = "\nIts tools last reported:\n";

/** An agent that looks around gets errors from these as a matter of course. */
const EXPLORING =
  /^(read_file|list_files|search_files|write_file|edit_file|submit_answer|read|glob|grep|edit|write)$/i;
const COMMAND = /^(shell|bash|exec_command)$/i;

/** A browser's tools succeed in loading a page that turns them away. */
const PAGE_URL = /^- Page URL: (\S+)/m;
const PAGE_STATUS = /^- (HTTP status: (?:40[1378]|429|504)\b.*)/m;
const SIGN_IN = /\/(?:log-?in|sign[-_]?in|checkpoint|authwall)\b/i;

export interface ToolReport {
  text: string;
  /** It came from a command, and the agent went on to other things. */
  isIncidental: boolean;
}

interface Result {
  name: string;
  input: string;
  output: string;
  isError: boolean;
}

/** The problems that the agent did not get past, the latest first. */
export function toolReports(conversation: readonly Message[]): ToolReport[] {
  const results = resultsOf(conversation).filter(({ name }) => !EXPLORING.test(name));
  const reports: ToolReport[] = [];
  const succeeded = new Set<string>();
  let hasSeenPage = false;
  for (const [age, result] of results.toReversed().entries()) {
    const { name, input, output, isError } = result;
    // Any later click makes up for a click that failed, but only the same command for a command.
    const action = COMMAND.test(name) ? `${name} ${input}` : name;
    const refusal = hasSeenPage || isError ? null : describeRefusal(result);
    hasSeenPage ||= PAGE_URL.test(output);
    if (refusal) reports.push({ text: refusal, isIncidental: false });
    if (!isError) succeeded.add(action);
    else if (!succeeded.has(action))
      reports.push({ text: output, isIncidental: COMMAND.test(name) && age > 0 });
    if (reports.length >= MAX_REPORTS) break;
  }
  return reports;
}

/** A failed agent's message, followed by the problem that it was stuck on, if there was one. */
export function withToolReport(message: string, conversation: readonly Message[]): string {
  const report = toolReports(conversation).find(({ isIncidental }) => !isIncidental);
  return report ? message + QUOTE + truncate(stripColors(report.text).trim(), QUOTED_LENGTH) : message;
}

export function splitToolReport(text: string): { message: string; quoted: ToolReport[] } {
  const [message = "", ...quoted] = text.split(QUOTE);
  return { message, quoted: quoted.map((report) => ({ text: report, isIncidental: false })) };
}

function describeRefusal({ input, output }: Result): string | null {
  const [address = ""] = PAGE_URL.exec(output)?.[1]?.split("?") ?? [];
  if (address === "") return null;
  const isUnasked = SIGN_IN.test(address) && !SIGN_IN.test(input);
  return PAGE_STATUS.exec(output)?.[1] ?? (isUnasked ? `The browser landed on ${address}` : null);
}

function resultsOf(conversation: readonly Message[]): Result[] {
  let open: ToolCall[] = [];
  return conversation.flatMap((message) => {
    if (message.role === "assistant") open = [...message.toolCalls];
    if (message.role !== "tool") return [];
    // Some servers give several calls one id. Their results come in order.
    const at = open.findIndex(({ id }) => id === message.callId);
    const [call] = at < 0 ? [] : open.splice(at, 1);
    return [{ ...message, input: JSON.stringify(call?.input ?? null) }];
  });
}
