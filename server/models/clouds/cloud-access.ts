/** Where each cloud serves models and how it is signed in to, by the variables that its own SDK reads. */
import type { Variables } from "@/server/platform/environment";

export type Cloud = "bedrock" | "vertex" | "azure";

export interface CloudAccess {
  url: string;
  /** What signs in where there is no key, in words that can be shown. */
  credentials: string | null;
  /** What is still to be set. */
  lack: string | null;
}

interface Given {
  variables: Variables;
  url: string | undefined;
  hasKey: boolean;
}

/** These become part of a host's name, to which the credentials are sent. */
const HOST_LABEL = /^[a-z0-9][a-z0-9-]*$/i;

const ACCESS: Record<Cloud, (given: Given) => CloudAccess> = {
  bedrock({ variables, url, hasKey }) {
    const { region, accessKeyId, secretAccessKey } = awsSettings(variables);
    const credentials = !hasKey && accessKeyId && secretAccessKey ? "AWS_ACCESS_KEY_ID" : null;
    const lacks = [
      !HOST_LABEL.test(region) && "Set AWS_REGION to a region such as us-east-1.",
      !hasKey &&
        !credentials &&
        "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give a Bedrock API key in AWS_BEARER_TOKEN_BEDROCK or in Settings.",
    ];
    return {
      url: url ?? `https://bedrock-runtime.${region}.amazonaws.com`,
      credentials,
      lack: inWords(lacks),
    };
  },

  vertex({ variables, url, hasKey }) {
    const { project, location, keyFile } = vertexSettings(variables);
    const lacks = [
      !hasKey &&
        !project &&
        "Set GOOGLE_VERTEX_PROJECT to sign in with Google's credentials, or give an API key in GOOGLE_VERTEX_API_KEY or in Settings.",
      !HOST_LABEL.test(location) && "Set GOOGLE_VERTEX_LOCATION to a location such as global or us-east5.",
    ];
    const source = keyFile ? "GOOGLE_APPLICATION_CREDENTIALS" : "Google's application default credentials";
    return {
      url: url?.replace(/\/v1\w*(\/.*)?$/, "") ?? `https://${vertexHost(location)}`,
      credentials: !hasKey && project ? source : null,
      lack: inWords(lacks),
    };
  },

  azure({ variables, url, hasKey }) {
    const resource = read(variables, "AZURE_RESOURCE_NAME");
    const lacks = [
      !url &&
        !HOST_LABEL.test(resource) &&
        "Set AZURE_RESOURCE_NAME to the resource's name, or AZURE_OPENAI_ENDPOINT to its address.",
      !hasKey && "Give a key in AZURE_API_KEY or in Settings.",
    ];
    const endpoint = url ?? `https://${resource}.openai.azure.com`;
    const versioned = endpoint.endsWith("/v1") ? endpoint : `${endpoint.replace(/\/openai$/, "")}/openai/v1`;
    return { url: versioned, credentials: null, lack: inWords(lacks) };
  },
};

export function isCloud(kind: string): kind is Cloud {
  return Object.hasOwn(ACCESS, kind);
}

export function cloudAccess(cloud: Cloud, given: Given): CloudAccess {
  return ACCESS[cloud]({ ...given, url: given.url?.replace(/\/+$/, "") });
}

export function awsSettings(
  variables: Variables,
): Record<"region" | "accessKeyId" | "secretAccessKey" | "sessionToken", string> {
  return {
    region: read(variables, "AWS_REGION") || read(variables, "AWS_DEFAULT_REGION"),
    accessKeyId: read(variables, "AWS_ACCESS_KEY_ID"),
    secretAccessKey: read(variables, "AWS_SECRET_ACCESS_KEY"),
    sessionToken: read(variables, "AWS_SESSION_TOKEN"),
  };
}

export function vertexSettings(variables: Variables): Record<"project" | "location" | "keyFile", string> {
  return {
    project: read(variables, "GOOGLE_VERTEX_PROJECT"),
    location: read(variables, "GOOGLE_VERTEX_LOCATION") || "global",
    keyFile: read(variables, "GOOGLE_APPLICATION_CREDENTIALS"),
  };
}

function vertexHost(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  return ["us", "eu"].includes(location)
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
}

function read(variables: Variables, name: string): string {
  return variables[name]?.trim() ?? "";
}

function inWords(lacks: (string | false)[]): string | null {
  return lacks.filter(Boolean).join(" ") || null;
}
