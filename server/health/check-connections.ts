import { errorMessage } from "@/server/core/errors";
import { isCloud } from "@/server/models/clouds/cloud-access";
import { loadModelCatalog } from "@/server/models/catalog";
import { loadProviders, type Provider } from "@/server/models/providers";
import type { Variables } from "@/server/platform/environment";
import type { Platform } from "@/server/platform/platform";
import { describeProxies } from "@/server/platform/proxies";
import type { Check } from "./diagnose";

/** The clouds and proxies that someone has begun to set up. AWS's general credentials alone are no sign of that. */
export async function checkConnections(platform: Platform): Promise<Check[]> {
  const [providers, catalog] = await Promise.all([loadProviders(platform), loadModelCatalog(platform)]);
  const isWanted = ({ name, kind, key }: Provider): boolean =>
    isCloud(kind) && (key !== undefined || catalog.choices().some((model) => model.startsWith(`${name}/`)));
  return [...providers.filter(isWanted).map(checkCloud), ...checkProxies(platform.env.variables)];
}

function checkCloud({ label: name, url, keyVariable, credentials, problem }: Provider): Check {
  if (problem) return { name, status: "warning", detail: problem };
  return {
    name,
    status: "ok",
    detail: `${url}, with ${keyVariable ?? credentials ?? "the key in Settings"}`,
  };
}

function checkProxies(variables: Variables): Check[] {
  try {
    const detail = describeProxies(variables);
    return detail ? [{ name: "Proxy", status: "ok", detail }] : [];
  } catch (error) {
    return [{ name: "Proxy", status: "failed", detail: errorMessage(error) }];
  }
}
