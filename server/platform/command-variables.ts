import type { Grants } from "@/server/core/project-settings";
import type { Environment, Variables } from "./environment";
import { packagePath } from "./package-root";

/** Marks whatever an agent starts. Its name gives nothing away about Muster's settings. */
export const AGENT_MARKER = "AGENT_COMMAND";

/** What finds and configures tools, and holds no secret. */
const ALLOWED = new Set(
  `PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ TMPDIR EMAIL
   XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME LD_LIBRARY_PATH PKG_CONFIG_PATH DEVELOPER_DIR SDKROOT
   SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NO_PROXY no_proxy
   NVM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL ASDF_DIR ASDF_DATA_DIR PLAYWRIGHT_BROWSERS_PATH
   VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONPATH GOPATH GOROOT CARGO_HOME RUSTUP_HOME
   JAVA_HOME ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH RBENV_ROOT`.split(/\s+/),
);

/** Nobody is there to page, edit or type a password. */
const UNATTENDED = {
  TERM: "dumb",
  NO_COLOR: "1",
  PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
};

/** The settings that say where and how Muster works. Any other may be a secret, also one that is added later. */
const HARMLESS_SETTING =
  /^(MUSTER_(HOME|MODEL|HOST_NAME|LOG_LEVEL|SANDBOX|(LOCAL_)?URL|\w+_(MS|PATH))|INNGEST_(DEV|BASE_URL))$/;

/** These can open Muster itself, so no grant passes them to an agent. */
export function isMusterSetting(name: string): boolean {
  return /^(MUSTER|INNGEST)_/i.test(name);
}

/** The environment of a workflow's own commands and requests: the user's, with only granted secrets of Muster's. */
export function workflowVariables(env: Environment, grants: Pick<Grants, "variables">): Variables {
  const isGiven = (name: string, value = ""): boolean =>
    !isMusterSetting(name) ||
    grants.variables.includes(name) ||
    (HARMLESS_SETTING.test(name) && !URL.parse(value)?.password);
  return Object.fromEntries(Object.entries(env.variables).filter(([name, value]) => isGiven(name, value)));
}

/** Holds the `git` that gives each worktree a stash of its own. */
export function agentProgramFolder(): string {
  return packagePath("server", "platform", "agent-bin");
}

/** The whole environment of a command that an agent runs. */
export function agentVariables(env: Environment, grants: Pick<Grants, "variables">): Record<string, string> {
  const isGiven = (name: string, value: string): boolean => {
    if (grants.variables.includes(name)) return !isMusterSetting(name);
    // A proxy's address can hold a password.
    if (/^(https?|all)_proxy$/i.test(name)) return !value.includes("@");
    return ALLOWED.has(name) || name.startsWith("LC_");
  };
  const given = Object.entries(env.variables).filter(
    (entry): entry is [string, string] => entry[1] !== undefined && isGiven(entry[0], entry[1]),
  );
  const PATH = `${agentProgramFolder()}:${env.variables.PATH ?? "/usr/local/bin:/usr/bin:/bin"}`;
  // Git falls back on EMAIL, so an agent can commit where no identity is configured.
  return { ...UNATTENDED, EMAIL: "agent@localhost", ...Object.fromEntries(given), PATH, [AGENT_MARKER]: "1" };
}
