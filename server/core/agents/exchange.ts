import type { Message } from "./conversation";

/** Opens every request to correct an answer, which is how it is told from a new prompt. */
export const CORRECTION_OPENING = "Your answer was not accepted.";

/** The latest prompt and all that followed it. What came before belongs to a fork's source, or to earlier chat. */
export function currentExchange(conversation: Message[]): Message[] {
  const start = conversation.findLastIndex(
    (message, index) =>
      message.role === "user" &&
      !message.steering &&
      !(conversation[index - 1]?.role === "rejected" && message.text.startsWith(CORRECTION_OPENING)),
  );
  return conversation.slice(Math.max(start, 0));
}

/** What the agent was last asked for, with the instructions that it was given. */
export function currentRequest(
  { instructions = "" }: { instructions?: string },
  conversation: Message[],
): string {
  const [prompt] = currentExchange(conversation);
  return prompt?.role === "user" ? `${instructions}\n${prompt.text}` : instructions;
}
