import { quotedIn } from "@/server/core/text/quoted-text";

/** How the families of models open and close their reasoning, where a server leaves it in the text. */
const MARKS: [open: string, close: string][] = [
  ["<think>", "</think>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|START_THINKING|>", "<|END_THINKING|>"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
];
/** A prompt may ask for these as a part of the answer. */
const COMMON_MARKS = ["thinking", "thought", "reasoning"].map((name): [string, string] => [
  `<${name}>`,
  `</${name}>`,
]);

export interface SplitText {
  text: string;
  thinking: string;
}

/** Takes the reasoning off the start of a reply. A tag that the answer only mentions or quotes stays in it. */
export function splitThinking(reply: string, asked = ""): SplitText {
  const asksForTags = /<\/?(thinking|thought|reasoning)|\b(tags?|xml)\b/i.test(asked);
  const marks = asksForTags ? MARKS : [...MARKS, ...COMMON_MARKS];
  const thoughts: string[] = [];
  let text = reply;
  for (
    let block = leadingBlock(text, marks) ?? unopenedBlock(text);
    block;
    block = leadingBlock(text, marks)
  ) {
    thoughts.push(block.thinking.trim());
    text = block.text.replace(/^\s*\n|^ +/, "");
  }
  return { text, thinking: thoughts.filter(Boolean).join("\n\n") };
}

function leadingBlock(reply: string, marks: typeof MARKS): SplitText | null {
  const start = reply.trimStart();
  const mark = marks.find(([open]) => start.startsWith(open));
  if (!mark) return null;
  const [open, close] = mark;
  const rest = start.slice(open.length);
  let end = rest.indexOf(close);
  while (end > 0 && rest[end - 1] === "`" && rest[end + close.length] === "`")
    end = rest.indexOf(close, end + 1);
  // As in "<think> tags hold reasoning", and "<think> and </think> enclose it".
  const isSubject =
    end < 0 ? /^( [a-z]|[,:])/.test(rest) : /^\s*(and|or|\/|…|\.{3})\s*$/.test(rest.slice(0, end));
  if (isSubject) return null;
  return end < 0
    ? { thinking: rest, text: "" }
    : { thinking: rest.slice(0, end), text: rest.slice(end + close.length) };
}

/** Some chat templates write the opening tag themselves, so that the reply has only the closing one. */
function unopenedBlock(reply: string): SplitText | null {
  const close = /(?<=^|[\n.!?])<\/think>|(?<=\S)<\/think>(?=\n\n)/.exec(reply);
  if (!close) return null;
  const isQuoted = quotedIn(reply);
  const thinking = reply.slice(0, close.index);
  if (isQuoted(close.index) || [...thinking.matchAll(/<think>/g)].some(({ index }) => !isQuoted(index)))
    return null;
  return { thinking, text: reply.slice(close.index + close[0].length) };
}
