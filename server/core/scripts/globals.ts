/** What a script can use. `muster types`, the editor's completions and the warnings of `check` all come from here. */
import { EFFORTS } from "@/server/core/runs/script-protocol";

export interface ScriptOption {
  /** In TypeScript. */
  type: string;
  doc: string;
  /** Every text that it takes. Any other is ignored. */
  values?: readonly string[];
}

export interface ScriptGlobal {
  doc: string;
  /** Each follows the name in a TypeScript declaration. One that starts with a colon is a constant's. */
  signatures: string[];
  /** The fields of its second argument, and the name of their interface. */
  options?: { type: string; fields: Record<string, ScriptOption> };
}

const oneOf = (values: readonly string[], doc: string): ScriptOption => ({
  type: values.map((value) => JSON.stringify(value)).join(" | "),
  doc,
  values,
});

const ROW = {
  label: { type: "string | number", doc: "Its name on the run's page." },
  phase: { type: "string", doc: "Its group. The default is the latest phase()." },
};

const WORKTREE = {
  type: "string",
  doc: "Works in the git worktree of this name, which calls share. It lasts for the run, and becomes one branch.",
};

const AGENT_OPTIONS: Record<string, ScriptOption> = {
  ...ROW,
  schema: { type: "JsonSchema", doc: "The answer is then a value that fits this JSON Schema, and not text." },
  model: { type: "string", doc: 'provider/model, an alias such as "sonnet", or "inherit".' },
  agentType: { type: "string", doc: "A profile, which gives the agent instructions, a model and its tools." },
  agent: { type: "string", doc: "Another name for agentType." },
  effort: oneOf(EFFORTS, "How hard the model reasons."),
  isolation: oneOf(["worktree"], "Gives the agent a git worktree of its own, which becomes a branch."),
  worktree: WORKTREE,
  id: { type: "string", doc: "Names the call, so that a later one can fork it." },
  forkFrom: { type: "string", doc: "Starts from a copy of the conversation of the call with this id." },
  cache: {
    type: "false | { files: string | readonly string[] }",
    doc: "For incremental runs: globs of the files that the answer depends on, or false to ask every time.",
  },
  idleTimeoutMs: { type: "number", doc: "Fails the agent after this long with no output." },
  timeoutMs: { type: "number", doc: "Fails the agent after this long." },
  maxTurns: { type: "number", doc: "Fails the agent if it has no answer after this many model calls." },
};

export const SCRIPT_GLOBALS: Record<string, ScriptGlobal> = {
  agent: {
    doc: "Runs one agent, which sees only this prompt. Gives its final text, or a value that fits the schema. Gives null if the agent fails.",
    signatures: [
      "(prompt: string, options?: AgentOptions & { schema?: undefined }): Promise<string | null>",
      "(prompt: string, options: AgentOptions): Promise<any>",
    ],
    options: { type: "AgentOptions", fields: AGENT_OPTIONS },
  },
  parallel: {
    doc: "Calls every function at once, and gives the results in order. One that throws leaves null.",
    signatures: [
      "<Tasks extends readonly unknown[] | []>(tasks: Tasks): Promise<{ -readonly [Index in keyof Tasks]: ResultOf<Tasks[Index]> | null }>",
    ],
  },
  pipeline: {
    doc: "Moves each item through the stages at its own pace. A stage that throws or gives null makes that item null.",
    signatures: [
      "<Item = any>(items: readonly Item[], ...stages: ((previous: any, item: Item, index: number) => unknown)[]): Promise<any[]>",
    ],
  },
  shell: {
    doc: "Runs a command in the agents' sandbox: text for a shell, or an array that no shell reads. Rejects without shell access.",
    signatures: [
      "(command: string | readonly (string | number)[], options?: ShellOptions): Promise<{ exitCode: number; stdout: string; stderr: string; timedOut?: true }>",
    ],
    options: {
      type: "ShellOptions",
      fields: {
        ...ROW,
        worktree: WORKTREE,
        timeoutMs: { type: "number", doc: "Ends the command after this long." },
      },
    },
  },
  glob: {
    doc: "Gives the sorted paths that match, relative to the project, without what git ignores. A pattern that starts with ! leaves paths out.",
    signatures: ["(patterns: string | readonly string[], options?: GlobOptions): Promise<string[]>"],
    options: { type: "GlobOptions", fields: ROW },
  },
  ask: {
    doc: "Waits for a person's answer, while other agents go on.",
    signatures: ["(question: string, options?: AskOptions): Promise<any>"],
    options: {
      type: "AskOptions",
      fields: {
        ...ROW,
        choices: { type: "readonly (string | number | boolean)[]", doc: "The answers to choose from." },
        schema: { type: "JsonSchema", doc: "A JSON Schema that the answer must fit, in place of choices." },
        default: {
          type: "unknown",
          doc: "The answer in dry runs, trials and unattended schedules, and after timeoutMs.",
        },
        timeoutMs: { type: "number", doc: "Stops waiting after this long." },
      },
    },
  },
  workflow: {
    doc: "Runs a saved workflow as a part of this run, and gives its result. Rejects if it is missing or fails.",
    signatures: ["(ref: string | { name: string } | { scriptPath: string }, args?: unknown): Promise<any>"],
  },
  phase: {
    doc: "Sets the group of later calls. In concurrent branches, use the phase option.",
    signatures: ["(title: string): void"],
  },
  log: { doc: "Adds a line to the run's log.", signatures: ["(...values: unknown[]): void"] },
  args: {
    doc: "The run's input: parsed if it is a JSON object or array, and otherwise text.",
    signatures: [": any"],
  },
  budget: {
    doc: "The run's output tokens. Without a token budget, total is null and remaining() is Infinity.",
    signatures: [": { readonly total: number | null; spent(): number; remaining(): number }"],
  },
};

export function optionsOfGlobal(name: string): Record<string, ScriptOption> | undefined {
  return Object.hasOwn(SCRIPT_GLOBALS, name) ? SCRIPT_GLOBALS[name]?.options?.fields : undefined;
}
