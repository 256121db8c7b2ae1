import { errorMessage } from "@/server/core/errors";
import type { Rows } from "@/server/platform/database";
import type { Variables } from "@/server/platform/environment";
import type { Platform } from "@/server/platform/platform";
import { proxyFor } from "@/server/platform/proxies";
import { installationSecret, unseal } from "@/server/platform/secrets";
import { type Cloud, cloudAccess, isCloud } from "./clouds/cloud-access";

/** Which API a provider speaks. */
export type ProviderKind = "anthropic" | "openai" | "google" | "openrouter" | "compatible" | Cloud;

interface ProviderDefinition {
  name: string;
  label: string;
  kind: ProviderKind;
  /** How the names of its variables begin. These are kept from a project's MCP servers. */
  prefixes: string[];
  keyVariables: string[];
  urlVariables: string[];
  defaultUrl?: string;
  /** Added to a base URL that names no version, as the provider's own clients do. */
  versionPath?: string;
  /** Bare model ids that are this provider's. */
  ownIds?: RegExp;
  /** Offered in pickers, the cheapest last. Any other id can be typed. */
  suggestedIds: string[];
}

const GEMINI_IDS = ["gemini-3.1-pro-preview", "gemini-3.8-flash", "gemini-3.5-flash-lite"];
const BEARER_VARIABLE = "ANTHROPIC_AUTH_TOKEN";

const BUILT_IN_PROVIDERS: ProviderDefinition[] = [
  {
    name: "anthropic",
    label: "Anthropic",
    kind: "anthropic",
    prefixes: ["ANTHROPIC_"],
    keyVariables: ["ANTHROPIC_API_KEY", BEARER_VARIABLE],
    urlVariables: ["ANTHROPIC_BASE_URL"],
    defaultUrl: "https://api.anthropic.com",
    versionPath: "/v1",
    ownIds: /^claude-/,
    suggestedIds: ["claude-fable-5-1", "claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5"],
  },
  {
    name: "openai",
    label: "OpenAI",
    kind: "openai",
    prefixes: ["OPENAI_"],
    keyVariables: ["OPENAI_API_KEY"],
    urlVariables: ["OPENAI_BASE_URL"],
    defaultUrl: "https://api.openai.com/v1",
    ownIds: /^(gpt-|o\d)/,
    suggestedIds: ["gpt-6-astra", "gpt-6.1-sol", "gpt-6-luna"],
  },
  {
    name: "google",
    label: "Google",
    kind: "google",
    prefixes: ["GOOGLE_", "GEMINI_"],
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY"],
    urlVariables: ["GOOGLE_GENERATIVE_AI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_BASE_URL"],
    defaultUrl: "https://generativelanguage.googleapis.com",
    versionPath: "/v1beta",
    ownIds: /^gemini-/,
    suggestedIds: GEMINI_IDS,
  },
  {
    name: "openrouter",
    label: "OpenRouter",
    kind: "openrouter",
    prefixes: ["OPENROUTER_"],
    keyVariables: ["OPENROUTER_API_KEY"],
    urlVariables: ["OPENROUTER_BASE_URL"],
    defaultUrl: "https://openrouter.ai/api/v1",
    suggestedIds: ["anthropic/claude-sonnet-4.5", "openai/gpt-5-mini"],
  },
  {
    name: "local",
    label: "Local server",
    kind: "compatible",
    prefixes: ["MUSTER_LOCAL_"],
    keyVariables: ["MUSTER_LOCAL_KEY"],
    urlVariables: ["MUSTER_LOCAL_URL"],
    suggestedIds: [],
  },
  // The variables of AWS and Azure serve much besides models, so only their model keys are withheld, and
  // having the others puts no model in a picker.
  {
    name: "bedrock",
    label: "Amazon Bedrock",
    kind: "bedrock",
    prefixes: ["AWS_BEARER_TOKEN_BEDROCK"],
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    urlVariables: ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"],
    suggestedIds: [],
  },
  {
    name: "azure",
    label: "Azure OpenAI",
    kind: "azure",
    prefixes: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
    keyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
    urlVariables: ["AZURE_OPENAI_ENDPOINT", "AZURE_BASE_URL"],
    suggestedIds: [],
  },
  {
    name: "vertex",
    label: "Vertex AI",
    kind: "vertex",
    prefixes: ["GOOGLE_"],
    keyVariables: ["GOOGLE_VERTEX_API_KEY"],
    urlVariables: ["GOOGLE_VERTEX_BASE_URL"],
    suggestedIds: GEMINI_IDS,
  },
];

/** A provider as this process can reach it. It holds the key: never send it to a browser or a log. */
export interface Provider extends ProviderDefinition {
  url: string;
  key: string | undefined;
  /** The variables that set the key and the URL. Null when they come from Settings, or are not set. */
  keyVariable: string | null;
  urlVariable: string | null;
  /** What signs in to a cloud in place of a key. */
  credentials: string | null;
  /** Gateways that speak Anthropic's API take the key as a bearer token, where Anthropic has a header of its own. */
  hasBearerKey: boolean;
  /** Any server may stand behind an address of the user's choosing, whichever API it speaks. */
  isOwnServer: boolean;
  /** For proxies, and for the credentials of a cloud. */
  variables: Variables;
  ceiling: number | null;
  /** Why it cannot be used, and what to do. */
  problem: string | null;
}

/** The built-in providers, then those added in Settings. A variable wins over a stored value. */
export async function loadProviders({ db, env }: Platform): Promise<Provider[]> {
  const rows = await db.provider.findMany({ orderBy: { name: "asc" } });
  const secret = rows.some((row) => row.sealedKey) ? await installationSecret(env) : "";
  // A server that was added under a cloud's name, before Muster had that cloud, keeps the name.
  const added = rows.filter(({ name, url }) => url && (!isBuiltInProvider(name) || isCloud(name)));
  const builtIn = BUILT_IN_PROVIDERS.filter(({ name }) => !added.some((row) => row.name === name));
  return [...builtIn, ...added.map(({ name }) => compatible(name))].map((definition) => {
    const row = rows.find(({ name }) => name === definition.name);
    return configure(definition, env.variables, row, secret);
  });
}

export function isBuiltInProvider(name: string): boolean {
  return BUILT_IN_PROVIDERS.some((provider) => provider.name === name);
}

/** By prefix, because a provider's SDKs read more secrets than the ones that Muster uses. */
export function isModelSetting(name: string): boolean {
  return BUILT_IN_PROVIDERS.some(({ prefixes }) =>
    prefixes.some((prefix) => name.toUpperCase().startsWith(prefix)),
  );
}

export function describeUnknownProvider(name: string, providers: Provider[]): string {
  const names = providers.map((provider) => provider.name).join(", ");
  return `There is no provider named ${name}. Use one of ${names}, or add it in Settings.`;
}

export function isServerUrl(url: string): boolean {
  if (!URL.canParse(url)) return false;
  const { protocol, username, password, search } = new URL(url);
  return /^https?:$/.test(protocol) && !username && !password && !search;
}

function compatible(name: string): ProviderDefinition {
  return {
    name,
    label: name,
    kind: "compatible",
    prefixes: [],
    keyVariables: [],
    urlVariables: [],
    suggestedIds: [],
  };
}

function configure(
  definition: ProviderDefinition,
  variables: Variables,
  row: Rows.Provider | undefined,
  secret: string,
): Provider {
  const [keyVariable, givenKey] = firstSet(definition.keyVariables, variables);
  const [urlVariable, givenUrl] = firstSet(definition.urlVariables, variables);
  const key = givenKey ?? (row?.sealedKey ? (unseal(secret, row.sealedKey) ?? undefined) : undefined);
  const { kind } = definition;
  const cloud = isCloud(kind)
    ? cloudAccess(kind, { variables, url: givenUrl, hasKey: key !== undefined })
    : null;
  const url =
    cloud?.url ?? baseUrl(givenUrl ?? row?.url ?? definition.defaultUrl ?? "", definition.versionPath);
  const provider = {
    ...definition,
    ...{ url, key, keyVariable, urlVariable, variables },
    credentials: cloud?.credentials ?? null,
    hasBearerKey: keyVariable === BEARER_VARIABLE,
    isOwnServer: !cloud && url !== baseUrl(definition.defaultUrl ?? "", definition.versionPath),
    ceiling: row?.ceiling ?? null,
  };
  const isKeyUnreadable = Boolean(row?.sealedKey) && !key;
  if (cloud?.lack && !isKeyUnreadable)
    return { ...provider, problem: `${definition.name} is not set up. ${cloud.lack}` };
  return { ...provider, problem: findProblem(provider, isKeyUnreadable) };
}

function firstSet(names: string[], variables: Variables): [string | null, string | undefined] {
  const name = names.find((candidate) => variables[candidate]?.trim());
  return name ? [name, variables[name]?.trim()] : [null, undefined];
}

function baseUrl(url: string, versionPath = ""): string {
  const base = url.replace(/\/(chat\/completions)?\/*$/, "");
  return /\/v\d\w*$/.test(base) ? base : base + versionPath;
}

function findProblem(provider: Omit<Provider, "problem">, isKeyUnreadable: boolean): string | null {
  const { name, url, key, kind, keyVariables, urlVariables } = provider;
  if (!isServerUrl(url)) {
    const variable = provider.urlVariable ?? urlVariables.join(" or ");
    return `The provider ${name} has no usable address. Set ${variable} to a base URL like http://127.0.0.1:11434/v1, or enter one in Settings.`;
  }
  try {
    proxyFor(provider.variables, url);
  } catch (error) {
    return errorMessage(error);
  }
  if (key) return null;
  if (isKeyUnreadable) {
    return `The stored key for ${name} was encrypted with another secret. Give every machine the same MUSTER_SECRET, or enter the key again in Settings.`;
  }
  if (kind === "compatible" || provider.credentials) return null;
  return `There is no key for ${name}. Set ${keyVariables[0] ?? ""}, or enter a key in Settings.`;
}
