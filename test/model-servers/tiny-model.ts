// A one-layer Llama whose weights are set by formula. It knows no language. Each cue and each whole reply is one token,
// and its one attention head finds the strongest cue in the context. So what it says shows what the server let it see.
import fs from "node:fs";
import { type Tensors, writeGguf } from "./gguf";

/** `[cue, reply]`. Where several cues are in the context, the one that is later in the list wins. */
export type Rules = [string, string][];

const NO_CUE_REPLY = "I see no task.";

const WIDTH = 64;
/** What the dimensions of a token's vector stand for. Rule n has the dimension PLAIN + n, counted from 1. */
const [CONSTANT, REPLIED, PLAIN] = [0, 1, 2];
/** Rotary position encoding barely turns this one, so a cue counts the same wherever it stands. */
const STILL = WIDTH - 2;
const KINDS = { normal: 1, unknown: 2, control: 3, userDefined: 4, byte: 6 };
const END = "<|im_end|>";

export const toolCall = (name: string, input: unknown) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(input)}}\n</tool_call>`;

const TOOLS_HINT = `To call one, write:\n<tool_call>\n{"name": NAME, "arguments": ARGUMENTS}\n</tool_call>`;

const JINJA_TEMPLATE = `{%- if tools %}<|im_start|>system
{% for tool in tools %}{{ tool | tojson }}
{% endfor %}${TOOLS_HINT}${END}
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}${END}
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

/** The same for Ollama, which takes Go's templates. */
export const GO_TEMPLATE = `{{- if .Tools }}<|im_start|>system
{{ range .Tools }}{{ . }}
{{ end }}${TOOLS_HINT}${END}
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}${END}
{{ end }}<|im_start|>assistant
`;

export function tinyModel(rules: Rules) {
  if (PLAIN + rules.length >= STILL) throw new Error("The model is too narrow for so many rules.");
  const replies = [NO_CUE_REPLY, ...rules.map(([, reply]) => reply)].map((text) => text.replaceAll(" ", "▁"));
  const cues = rules.map(([cue]) => cue);
  const tokens = vocabulary(cues, replies);
  const texts = [...tokens.keys()];
  const meaning = (text: string) => (replies.includes(text) ? REPLIED : PLAIN + 1 + cues.indexOf(text));
  const ranks = replies.map((_, rank) => rank);

  const matrix = (rows: number, entries: number[][] = []) => {
    const values = new Float32Array(rows * WIDTH);
    for (const [row, column, value] of entries) values[row * WIDTH + column] = value;
    return { shape: [WIDTH, rows], values };
  };
  const ones = { shape: [WIDTH], values: new Float32Array(WIDTH).fill(1) };
  const copyCue = matrix(
    WIDTH,
    ranks.map((rank) => [PLAIN + rank, PLAIN + rank, 1]),
  );
  const tensors: Tensors = {
    "token_embd.weight": matrix(
      texts.length,
      texts.flatMap((text, id) => [
        [id, CONSTANT, 1],
        [id, meaning(text), 1],
      ]),
    ),
    "blk.0.attn_norm.weight": ones,
    "blk.0.attn_q.weight": matrix(WIDTH, [[STILL, CONSTANT, 1]]),
    // One step in rank outweighs a whole context of weaker tokens.
    "blk.0.attn_k.weight": matrix(
      WIDTH,
      ranks.map((rank) => [STILL, PLAIN + rank, 5 * rank]),
    ),
    "blk.0.attn_v.weight": copyCue,
    "blk.0.attn_output.weight": copyCue,
    "blk.0.ffn_norm.weight": ones,
    ...Object.fromEntries(["gate", "up", "down"].map((part) => [`blk.0.ffn_${part}.weight`, matrix(WIDTH)])),
    "output_norm.weight": ones,
    "output.weight": matrix(texts.length, [
      ...ranks.map((rank) => [texts.indexOf(replies[rank]), PLAIN + rank, 10]),
      [texts.indexOf(END), REPLIED, 200],
      // Where a grammar forbids the reply, the model ends as soon as it may.
      [texts.indexOf(END), CONSTANT, 15],
    ]),
  };
  return writeGguf(
    {
      "general.architecture": ["string", "llama"],
      "general.name": ["string", "tiny"],
      "general.file_type": ["uint32", 0],
      "llama.context_length": ["uint32", 32_768],
      "llama.embedding_length": ["uint32", WIDTH],
      "llama.feed_forward_length": ["uint32", WIDTH],
      "llama.block_count": ["uint32", 1],
      "llama.attention.head_count": ["uint32", 1],
      "llama.attention.head_count_kv": ["uint32", 1],
      "llama.attention.layer_norm_rms_epsilon": ["float32", 1e-5],
      "llama.rope.freq_base": ["float32", 1e9],
      "tokenizer.ggml.model": ["string", "llama"],
      "tokenizer.ggml.tokens": ["string", texts],
      "tokenizer.ggml.scores": ["float32", texts.map((text) => text.length)],
      "tokenizer.ggml.token_type": ["int32", [...tokens.values()]],
      "tokenizer.ggml.unknown_token_id": ["uint32", 0],
      "tokenizer.ggml.bos_token_id": ["uint32", 1],
      "tokenizer.ggml.eos_token_id": ["uint32", texts.indexOf(END)],
      "tokenizer.ggml.add_bos_token": ["bool", false],
      "tokenizer.ggml.add_space_prefix": ["bool", false],
      "tokenizer.chat_template": ["string", JINJA_TEMPLATE],
    },
    tensors,
  );
}

/** The manual's words are in it, so that English takes about as many tokens as with a real model. */
function vocabulary(cues: string[], replies: string[]) {
  const tokens = new Map<string, number>([["<unk>", KINDS.unknown]]);
  for (const text of ["<s>", "<|im_start|>", END]) tokens.set(text, KINDS.control);
  for (let byte = 0; byte < 256; byte++)
    tokens.set(`<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`, KINDS.byte);
  const pages = fs.readdirSync("docs").filter((name) => name.endsWith(".md"));
  const manual = pages.map((name) => fs.readFileSync(`docs/${name}`, "utf8")).join("\n");
  const words = new Set(manual.replaceAll(" ", "▁").match(/▁?[a-z]+|["{}:,[\]]+/gi));
  // The tokenizer grows a word from its first letter.
  for (const word of words)
    for (let end = 1; end <= word.length; end++) tokens.set(word.slice(0, end), KINDS.normal);
  for (const text of replies) tokens.set(text, KINDS.normal);
  for (const text of cues) tokens.set(text, KINDS.userDefined);
  return tokens;
}
