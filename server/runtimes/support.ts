import type { Access } from "@/server/core/agents/access";
import type { Grants, RuntimeName } from "@/server/core/project-settings";
import { type OutsideRuntime, PROGRAMS } from "@/server/core/agents/runtimes";

/** What a plan asks of its runtime. */
export interface Demands {
  access: Access;
  grants: Grants;
  /** Whether one of its providers has a ceiling on calls at once. */
  hasCeiling: boolean;
  /** Set when it works on a ref, of which nothing is loaded. */
  ref?: object;
}

/** A limit says where a runtime falls short of the built-in agent, and which plans that concerns. */
type Cell = string | { limit: string; concerns: (demands: Demands) => boolean };

const OVERSHOOTS: Cell = {
  limit: "Checked after each model call and its tools, so one more call may start and be cut off",
  concerns: () => true,
};
const OWN_PACE: Cell = {
  limit: "Not applied: the program paces and retries its own calls",
  concerns: ({ hasCeiling }) => hasCeiling,
};
const OWN_FETCH: Cell = {
  limit: "Its own tool, which Muster cannot keep from private addresses",
  concerns: ({ grants }) => grants.network && !grants.privateAddresses,
};
const OWN_EXTENSIONS: Cell = {
  limit: "Yours and the repository's run as when you start it yourself, whatever the access",
  concerns: ({ ref }) => !ref,
};
const ONLY_OWN_EXTENSIONS: Cell = {
  limit: "Your own hooks and plugins run. The project's skills, hooks and settings are not loaded",
  concerns: ({ ref }) => Boolean(ref),
};

/** The one table of what each runtime supports. Plans warn from it, and a test holds the docs to it. */
export const SUPPORT: Record<string, Record<RuntimeName, Cell>> = {
  "Live conversation, schema answers, forks, worktrees, timeouts, steering, Stop, resume": {
    builtin: "Yes",
    claude: "Yes",
    opencode: "Yes",
    codex: "Yes",
  },
  "Usage per model call": {
    builtin: "Yes",
    claude: "Yes, except its side calls, such as compaction",
    opencode: "Yes",
    codex: "Yes",
  },
  "Cost caps and turn limits": {
    builtin: "Checked before each model call",
    claude: "Checked before each model call",
    opencode: OVERSHOOTS,
    codex: OVERSHOOTS,
  },
  "Read and edit access": {
    builtin: "Other tools are left out",
    claude: "Other tools are left out",
    opencode: "Other tools are left out",
    codex: {
      limit:
        "Commands still run, because it reads files through them. Its sandbox decides what they can write",
      concerns: ({ access }) => access !== "shell",
    },
  },
  "Sandbox for commands": {
    builtin: "Muster's",
    claude: "Muster's",
    opencode: "Muster's",
    codex: { limit: "Its own, in which commands can read Muster's data folder", concerns: () => true },
  },
  "Hiding credential stores": {
    builtin: "Yes",
    claude: "Yes",
    opencode: "Yes, except from a search of a folder above one",
    codex: { limit: "No, its commands can read them", concerns: ({ grants }) => grants.hideCredentials },
  },
  "Model keys in a command's environment": { builtin: "No", claude: "No", opencode: "No", codex: "No" },
  "Fetching web pages": {
    builtin: "Public addresses only",
    claude: OWN_FETCH,
    opencode: OWN_FETCH,
    codex: "Its own web search",
  },
  "Hooks and plugins": {
    builtin: "None",
    claude: OWN_EXTENSIONS,
    opencode: OWN_EXTENSIONS,
    codex: {
      limit: "Your hooks run as when you start it yourself, whatever the access",
      concerns: () => true,
    },
  },
  "Work on a ref": {
    builtin: "As any other",
    claude: ONLY_OWN_EXTENSIONS,
    opencode: ONLY_OWN_EXTENSIONS,
    codex: {
      limit: "No skills are offered, and the project's settings are not loaded",
      concerns: ({ ref }) => Boolean(ref),
    },
  },
  "Provider ceilings": { builtin: "Yes", claude: OWN_PACE, opencode: OWN_PACE, codex: OWN_PACE },
  "Muster's providers": {
    builtin: "All",
    claude: "`anthropic`, and servers with the Messages API",
    opencode: "All but Bedrock, Azure and Vertex AI",
    codex: "`openai`, and servers with the Responses API",
  },
  Processes: {
    builtin: "None",
    claude: "One per agent",
    opencode: "One per run, model and folder",
    codex: "One per agent",
  },
};

/** Where the runtime cannot honor what the plan asks. */
export function supportWarnings(runtime: OutsideRuntime, demands: Demands): string[] {
  return Object.entries(SUPPORT).flatMap(([topic, { [runtime]: cell }]) =>
    typeof cell !== "string" && cell.concerns(demands)
      ? [
          `${topic} with ${PROGRAMS[runtime].label}: ${cell.limit.replace(/^\w/, (first) => first.toLowerCase())}.`,
        ]
      : [],
  );
}
