import type { Message } from "@/server/core/agents/conversation";
import { isSteering, steeringText } from "@/server/core/agents/steering";
import { BoundedText } from "@/server/platform/bounded-text";

const RETELLING_LENGTH = 200_000;
const GO_ON =
  "You were interrupted. Go on from where you stopped. A tool call that has no result may not have run.";

/** What to tell a program next. One that does not hold the conversation is first told what was said so far. */
export function nextInput(conversation: Message[], { holdsHistory }: { holdsHistory: boolean }): string {
  const said = conversation.filter(({ role }) => role !== "notice" && role !== "rejected");
  const start = said.findLastIndex(({ role }) => role !== "user") + 1;
  const news = said
    .slice(start)
    .flatMap((message) =>
      isSteering(message) ? steeringText(message) : message.role === "user" ? message.text : [],
    );
  const input = news.length > 0 ? news.join("\n\n") : GO_ON;
  if (holdsHistory || start === 0) return input;
  const story = new BoundedText(RETELLING_LENGTH).append(said.slice(0, start).map(retell).join("\n"));
  return `This is your conversation so far, one JSON entry a line.\n<conversation>\n${story.toString()}\n</conversation>\n\n${input}`;
}

function retell(message: Message): string {
  if (message.role !== "assistant") return JSON.stringify({ ...message, images: undefined });
  return JSON.stringify({ role: message.role, text: message.text, toolCalls: message.toolCalls });
}
