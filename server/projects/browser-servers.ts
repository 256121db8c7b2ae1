import type { McpServerConfig } from "./mcp-config";

const BROWSER = /@playwright\/mcp|playwright-mcp|mcp-server-playwright|chrome-devtools-mcp/;
/** With one of these it drives a browser, or a profile, of which there is only one. */
const ONE_BROWSER =
  /--(cdp-endpoint|endpoint|extension|user-?data-?dir|browser-?url|ws-?endpoint|auto-?connect|config)\b|_USER_DATA_DIR|_CDP_ENDPOINT/i;

/** Whether it starts a browser of its own, so that a second copy of the server gives a second browser. */
export function startsBrowser(config: McpServerConfig): boolean {
  if (!("command" in config)) return false;
  const words = [config.command, ...config.args, ...Object.keys(config.env)].join(" ");
  return BROWSER.test(words) && !ONE_BROWSER.test(words);
}

/** Its browser uses a profile on the disk, which only one browser at a time can open. */
export function keepsProfile(config: McpServerConfig): boolean {
  if (!startsBrowser(config) || !("command" in config)) return false;
  return (
    !config.args.some((word) => word.includes("--isolated")) && !("PLAYWRIGHT_MCP_ISOLATED" in config.env)
  );
}

export function withoutProfile(config: McpServerConfig): McpServerConfig {
  return "command" in config ? { ...config, args: [...config.args, "--isolated"] } : config;
}
