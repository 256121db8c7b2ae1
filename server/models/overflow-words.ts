const PLAIN_WORDS =
  /(prompt|input|conversation) (is )?too long|context[ _](length|window|size|limit)|maximum (prompt|input|model|sequence) length|reduce the length of the (messages|prompt)|range of input length|model token limit|`inputs` (tokens|must have less)/i;

const WHAT_IS_SENT = /\b(input|prompt|request|messages?|conversation|total)\b/i;
const ITS_SIZE = /\b(tokens?|length)\b/i;
const TOO_MUCH = /exceed|too (long|large|many)|(more|longer|greater|larger) than/i;
/** Limits of the reply, of a tool's definition and of a period are told in the same words. No summary helps there. */
const OTHER_LIMITS =
  /max_\w*tokens|(output|completion) tokens|\btools?\W+\d|function|per (sec|min|hour|day)|rate.limit|quota|please wait|timeout|deadline/i;

/** Whether an error says that a request does not fit the model's window. Every server has its own words for it. */
export function describesOverflow(message: string): boolean {
  if (PLAIN_WORDS.test(message)) return true;
  return (
    [WHAT_IS_SENT, ITS_SIZE, TOO_MUCH].every((words) => words.test(message)) && !OTHER_LIMITS.test(message)
  );
}
