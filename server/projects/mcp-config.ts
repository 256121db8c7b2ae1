import fs from "node:fs/promises";
import path from "node:path";
import { z } from "zod";
import { errorMessage, MusterError } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import { LOST_CHARACTER, LOST_CHARACTER_CAUSE } from "@/server/core/text/lost-characters";
import { normalizeFileText, truncate } from "@/server/core/text/text";
import { describeIssues } from "@/server/core/validate";
import { decodeText } from "@/server/platform/decode-text.mjs";
import { unlessMissing } from "@/server/platform/paths";
import { storedObject, storedTexts } from "@/server/core/stored";
import { keepsProfile, startsBrowser } from "./browser-servers";

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_SERVERS = 100;

// A schedule hashes its servers as these schemas give them, so reordering the fields would ask for new approvals.
const anyServer = {
  name: z.string(),
  /** True gives each agent a connection of its own. False says that sharing one is meant. */
  perAgent: z.boolean().optional(),
};

/** As the file has it: `${VAR}` is expanded only when the server starts, so a plan never stores its value. */
export const mcpServerConfigSchema = z.union([
  storedObject({ ...anyServer, command: z.string(), args: z.array(z.string()), env: storedTexts }),
  storedObject({
    ...anyServer,
    url: z.string(),
    headers: storedTexts,
    transport: z.literal("sse").optional(),
  }),
]);
export type McpServerConfig = z.infer<typeof mcpServerConfigSchema>;

export interface McpServers {
  servers: McpServerConfig[];
  /** For each entry that is left out, or has a field that Muster does not apply. */
  warnings: string[];
}

/** Beside a server's own fields, those that only label it or tune one client. */
const KNOWN_FIELD =
  /^(command|args|env|url|headers|perAgent|type|transport|disabled|enabled|name|title|description|notes?|comments?|autoApprove|alwaysAllow|alwaysLoad|[_$/].*)$/;

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const texts = z.record(z.string(), text).default({});
const perAgent = z.boolean("Give true or false.").optional();

const programSchema = z.object({
  command: z.string("Give a command, or a url.").trim().min(1),
  args: z.array(text).default([]),
  env: texts,
  perAgent,
});
const remoteSchema = z.object({
  url: z
    .string("Give the server's address.")
    .regex(/^(https?:\/\/|\$\{)/i, "It must start with http:// or https://."),
  headers: texts,
  perAgent,
});

/**
 * The servers in the project's .mcp.json, apart from disabled ones and Muster itself. Starts nothing.
 * `names` picks some of them, and null all.
 */
export async function readMcpServers(directory: string, names: string[] | null = null): Promise<McpServers> {
  const found: McpServers = { servers: [], warnings: [] };
  if (names?.length === 0) return found;
  const file = path.join(directory, ".mcp.json");
  const entries = Object.entries(await readEntries(file));
  if (entries.length > MAX_SERVERS) throw broken(file, `it has more than ${MAX_SERVERS} servers`);
  for (const [name, entry] of entries) {
    const fields = isRecord(entry) ? entry : {};
    if (fields.disabled === true || fields.enabled === false || names?.includes(name) === false) continue;
    const server = `the MCP server "${truncate(name, 100)}"`;
    const config = parseServer(name, fields);
    if (typeof config === "string") {
      found.warnings.push(`Agents do without ${server}. In .mcp.json, ${config}`);
    } else if (!isMuster(config)) {
      found.servers.push(config);
      const unapplied = truncate(
        Object.keys(fields)
          .filter((key) => !KNOWN_FIELD.test(key))
          .join(", "),
        200,
      );
      if (unapplied) found.warnings.push(`Muster does not apply these fields of ${server}: ${unapplied}.`);
    }
  }
  return found;
}

/** What an approver should know when several agents, isolated ones or those on a ref will use these servers. */
export function sharingWarnings(
  servers: McpServerConfig[],
  agents: { areSeveral: boolean; areIsolated: boolean; areOnRef: boolean },
): string[] {
  const shared = servers.filter((server) => server.perAgent === undefined && !startsBrowser(server));
  const withProfile = servers.filter((server) => server.perAgent !== false && keepsProfile(server));
  const local = servers.filter((server) => !server.perAgent && "command" in server);
  const blind = servers.filter(
    (server) =>
      "command" in server && !startsBrowser(server) && !JSON.stringify(server).includes("MUSTER_WORKSPACE"),
  );
  const namesOf = (some: McpServerConfig[]): string => some.map(({ name }) => `"${name}"`).join(", ");
  return [
    agents.areSeveral && shared.length > 0
      ? `Agents share one session of the MCP server ${namesOf(shared)}, so they see each other's state, such as an open page. In its entry in .mcp.json, set "perAgent" to true for a session each, or to false if sharing is fine.`
      : "",
    agents.areSeveral && withProfile.length > 0
      ? `Agents that work at once each get a browser from the MCP server ${namesOf(withProfile)}, but only the first has its saved profile and sign-ins. To make them alike, add --isolated to its args, and sign in through a saved storage state.`
      : "",
    agents.areIsolated && !agents.areOnRef && local.length > 0
      ? `The MCP server ${namesOf(local)} works in the project's folder, also for isolated agents. With "perAgent": true it starts in each agent's worktree.`
      : "",
    agents.areOnRef && blind.length > 0
      ? `The MCP server ${namesOf(blind)} starts in the project's folder, so it sees those files and not this commit's. To show it the agents' checkout, pass it \${MUSTER_WORKSPACE:-.} in .mcp.json.`
      : "",
  ].filter(Boolean);
}

/** What will be started or called, for the plan card. Values that may be secret are left out. */
export function describeMcpServer(config: McpServerConfig): string {
  const target = "url" in config ? maskUrl(config.url) : describeCommand([config.command, ...config.args]);
  const values = "url" in config ? { url: config.url, ...config.headers } : config.env;
  const read = Object.values(values).flatMap((value) => value.match(/(?<=\$\{)\w+/g) ?? []);
  const set = "url" in config ? [] : Object.keys(config.env);
  const notes = [
    ...(config.perAgent ? ["one for each agent"] : []),
    ...(set.length > 0 ? [`sets ${set.join(", ")}`] : []),
    ...(read.length > 0 ? [`reads ${[...new Set(read)].join(", ")}`] : []),
  ];
  return notes.length > 0 ? `${target} (${notes.join("; ")})` : target;
}

async function readEntries(file: string): Promise<Record<string, unknown>> {
  const entry = await unlessMissing(fs.stat(file));
  if (!entry) return {};
  if (!entry.isFile() || entry.size > MAX_FILE_BYTES) throw broken(file, "it must be a file of at most 1 MB");
  const source = normalizeFileText(decodeText(await fs.readFile(file)));
  const content = source.trim() ? parseJson(file, source) : {};
  // Editors write "servers", and plugins put the servers at the top.
  const servers = isRecord(content) ? (content.mcpServers ?? content.servers ?? content) : content;
  if (!isRecord(servers)) throw broken(file, 'it must look like {"mcpServers": {"name": {"command": "…"}}}');
  return Object.fromEntries(Object.entries(servers).filter(([name]) => name !== "$schema"));
}

function parseJson(file: string, source: string): unknown {
  try {
    return JSON.parse(source);
  } catch (error) {
    // The parser's own message can quote the file, secrets included.
    const position = /position (\d+)/.exec(errorMessage(error))?.[1];
    const line = position ? ` at line ${source.slice(0, Number(position)).split("\n").length}` : "";
    throw broken(file, `it is not valid JSON${line}`);
  }
}

/** Gives a sentence on why, when the entry cannot be used. */
function parseServer(name: string, entry: Record<string, unknown>): McpServerConfig | string {
  const type = typeof entry.type === "string" ? entry.type.toLowerCase() : "";
  if (type === "ws") return "its type is ws, and Muster speaks only stdio, http and sse.";
  const isRemote = !("command" in entry) && ("url" in entry || /http|sse/.test(type));
  const parsed = (isRemote ? remoteSchema : programSchema).safeParse(entry);
  if (!parsed.success) return describeIssues(parsed.error.issues);
  if (JSON.stringify(parsed.data).includes(LOST_CHARACTER)) return LOST_CHARACTER_CAUSE;
  return { name, ...parsed.data, ...(isRemote && type === "sse" ? { transport: "sse" } : {}) };
}

function broken(file: string, cause: string): MusterError {
  const sentence = cause.replace(/\.$/, "");
  return new MusterError("invalid-input", `${file} cannot be used: ${sentence}. Mend or remove the file.`);
}

/** People list Muster here for their own editor. An agent that got it could propose workflows. */
function isMuster(config: McpServerConfig): boolean {
  if (config.name.toLowerCase() === "muster") return true;
  // Other applications serve /api/mcp too. A Muster that slips through still loses its workflow tools.
  if ("url" in config) return /(muster|:4780).*\/api\/mcp\/?$/i.test(config.url);
  const words = [config.command, ...config.args].flatMap((word) => word.split(/\s+/));
  return words.includes("mcp") && words.some((word) => /^muster(\.mjs|@.*)?$/.test(path.basename(word)));
}

const SECRET_NAME = /key|token|secret|passw|auth|bearer|credential|cookie|header/i;
const SECRET_VALUE =
  /\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_][\w-]{8,}|\b(?=[a-z]*\d)[a-z\d]{24,}\b/gi;

function describeCommand(words: string[]): string {
  const shown = words.map((word, index) => {
    const previous = words[index - 1] ?? "";
    const isSecret = /^--?[\w-]+$/.test(previous) && SECRET_NAME.test(previous) && !word.startsWith("-");
    return isSecret && !word.includes("${") ? "***" : maskWord(word);
  });
  return shown.map((word) => (/\s/.test(word) ? JSON.stringify(word) : word)).join(" ");
}

/** Hides as little as it can, because the approver has to see what will run. */
function maskWord(word: string): string {
  return word
    .replace(/:\/\/(?:&(?=\w+=)|[^\s"';|&`(<>])+/g, maskUrl)
    .replace(
      /\b([\w-]{1,64})(=|: ?(?:Bearer |Basic )?)(?!\/\/)[\w.~+/=@#%!-]+/g,
      (whole, name: string, sign: string) => (SECRET_NAME.test(name) ? `${name}${sign}***` : whole),
    )
    .replace(SECRET_VALUE, "***");
}

function maskUrl(url: string): string {
  return url
    .replace(/\/\/[^/]*@/, "//***@")
    .replace(/\?.+$/, "?***")
    .replace(SECRET_VALUE, "***");
}
