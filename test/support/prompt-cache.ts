import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { badRequest, type ModelRequest, type Respond } from "./model-server";

const BYTES_PER_TOKEN = 4;
const MAX_MARKS = 4;
const LOOKBACK_BLOCKS = 20;
const LIFE_MS = 5 * 60_000;
const WRITE_PRICE = 1.25;
const READ_PRICE = 0.1;

/**
 * Bills a scripted model by Anthropic's cache rules. Tools, system prompt and messages are one row of blocks. An
 * entry is written only at a marked block, and only for `minTokens` or more. It is found by an exact match of all
 * blocks up to a mark or one of the 20 before it, and only once the response that wrote it has begun.
 */
export function anthropicCache(respond: Respond = () => "Done.", { minTokens = 1024, readingMs = 50 } = {}) {
  const expiries = new Map<string, number>();
  const tokens = { input: 0, cached: 0, cacheWrite: 0 };

  const billed: Respond = async (request) => {
    const blocks = blocksOf(request);
    const marks = blocks.flatMap(({ isMarked }, index) => (isMarked ? [index] : []));
    if (marks.length > MAX_MARKS)
      return badRequest("A maximum of 4 blocks with cache_control may be provided.");
    if (blocks.some(({ text }) => text?.trim() === ""))
      return badRequest("messages: text content blocks must contain non-whitespace text");
    if (blocks.some(({ text }) => text?.isWellFormed() === false))
      return badRequest("The request body is not valid JSON: no low surrogate in string");

    const isNearMark = (index: number) =>
      marks.some((mark) => index <= mark && mark - index < LOOKBACK_BLOCKS);
    const hit = blocks.findLast(({ hash }, index) => isNearMark(index) && expiries.get(hash) > Date.now());
    const entries = marks.map((mark) => blocks[mark]).filter((block) => block.tokens >= minTokens);
    const cached = hit?.tokens ?? 0;
    const usage = {
      input: blocks.at(-1).tokens,
      cached,
      cacheWrite: (entries.at(-1)?.tokens ?? cached) - cached,
    };

    const [reply] = await Promise.all([respond(request), sleep(readingMs)]);
    if (typeof reply === "object" && "status" in reply) return reply;
    for (const { hash } of hit ? [hit, ...entries] : entries) expiries.set(hash, Date.now() + LIFE_MS);
    for (const name of Object.keys(tokens)) tokens[name] += usage[name];
    return { ...(typeof reply === "string" ? { text: reply } : reply), usage };
  };

  return {
    respond: billed,
    tokens,
    /** What the input cost, as a share of its price with no cache. */
    priceShare() {
      const { input, cached, cacheWrite } = tokens;
      return (input - cached - cacheWrite + cached * READ_PRICE + cacheWrite * WRITE_PRICE) / input;
    },
  };
}

/** Each with the hash and the tokens of the request up to its end. It also reads OpenRouter's form. */
function blocksOf({ body, model }: ModelRequest) {
  const partsOf = (role: string, content) =>
    (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])).map((part) => ({
      role,
      ...part,
    }));
  const parts = [
    ...partsOf("tools", body.tools),
    ...partsOf("system", body.system),
    ...(body.messages as { role: string; content }[]).flatMap(({ role, content }) =>
      partsOf(role, content || []),
    ),
  ];
  const hash = createHash("sha256").update(JSON.stringify([model, body.thinking, body.output_config]));
  let tokens = 0;
  return parts.map(({ cache_control: mark, ...part }, index) => {
    const json = JSON.stringify(part);
    tokens += Math.ceil(Buffer.byteLength(part.text ?? json) / BYTES_PER_TOKEN);
    const isMarked = Boolean(mark ?? (index === parts.length - 1 && body.cache_control));
    return {
      text: part.text as string | undefined,
      isMarked,
      tokens,
      hash: hash.update(json).copy().digest("hex"),
    };
  });
}

/** About `bytes` of instructions, in numbered lines. */
export function longBrief(bytes: number, subject = "handler") {
  const line = (index: number) => `Rule ${index}: every ${subject} checks its input before it acts on it.\n`;
  let text = "";
  for (let index = 1; text.length < bytes; index++) text += line(index);
  return text;
}

/** A script body that asks the brief followed by "Task 0", "Task 1", … at once. */
export function briefedFanOut(brief: string, agents: number, options = "{}") {
  return `const brief = ${JSON.stringify(brief)};
    return parallel(Array.from({ length: ${agents} }, (_, i) => () => agent(brief + "\\nTask " + i, ${options})));`;
}
