import type { ModelCatalog } from "./catalog";
import { loadProviders } from "./providers";
import type { Platform } from "@/server/platform/platform";
import { SecretMask, secretsAmong } from "@/server/platform/secret-mask";
import { readSecretFile } from "@/server/platform/secrets";

const ofCatalog = new WeakMap<ModelCatalog, Promise<SecretMask>>();

/** Masks this process's secrets and the keys from Settings, which are read again for each new catalog. */
export function knownSecrets(platform: Platform, models: ModelCatalog): Promise<SecretMask> {
  const mask = ofCatalog.get(models) ?? loadMask(platform);
  ofCatalog.set(models, mask);
  return mask;
}

async function loadMask(platform: Platform): Promise<SecretMask> {
  const { env } = platform;
  const [providers, signingSecret] = await Promise.all([loadProviders(platform), readSecretFile(env)]);
  // Of two names for one value, the later stands.
  return new SecretMask([
    ...providers.map(({ name, key = "" }) => ({ name: `${name} key`, value: key })),
    { name: "secret.key", value: signingSecret ?? "" },
    ...secretsAmong(env.variables),
  ]);
}
