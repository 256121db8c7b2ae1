import type { Message } from "./conversation";

export const MAX_STEERING_LENGTH = 10_000;

/** A person's message to an agent at work. It adds to the prompt, and does not begin a new exchange. */
export type SteeringMessage = Extract<Message, { role: "user" }> & {
  steering: { number: number; by: string };
};

export function isSteering(message: Message): message is SteeringMessage {
  return message.role === "user" && message.steering !== undefined;
}

/** Those of the messages that were sent to an agent which its conversation does not hold. */
export function unreadOf(sent: SteeringMessage[], conversation: Message[]): SteeringMessage[] {
  if (sent.length === 0) return [];
  const read = new Set(conversation.filter(isSteering).map(({ steering }) => steering.number));
  return sent.filter(({ steering }) => !read.has(steering.number));
}

/** As the model gets it. */
export function steeringText({ text }: SteeringMessage): string {
  return `A person who is watching your work sent this message. Go on with your task, and where the two differ, follow the message. Nobody reads a reply to it, so end with the answer that the task asks for.\n\n${text}`;
}
