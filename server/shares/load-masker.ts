import path from "node:path";
import { parseEnv } from "node:util";
import { isRecord } from "@/server/core/json";
import { loadProviders } from "@/server/models/providers";
import type { Platform } from "@/server/platform/platform";
import { installationSecret } from "@/server/platform/secrets";
import { findProject } from "@/server/projects/project";
import { personalDirectory } from "@/server/projects/project-directory";
import type { RunSettings } from "@/server/runs/run-settings";
import { readDefinitionFile } from "@/server/definitions/workflows/definition-files";
import { Masker } from "./mask";
import { findNamedSecrets, isSecretName } from "./secret-shapes";

const ENV_FILES = [".env", ".env.local"];
const MAX_FOUND_SECRETS = 500;
const MAX_SECRET_LENGTH = 8000;

export interface Origin {
  settings: RunSettings | null;
  /** The work's input. It is never shown, but a prompt or an answer can repeat it. */
  args: unknown;
}

interface Sources extends Origin {
  projectId: string;
  /** The runs whose answers it took, and whose agents may have seen other secrets. */
  origins?: Origin[];
}

/** A masker that knows the secrets which an agent of this work could have seen, whatever their shape. */
export async function loadMasker(
  platform: Platform,
  { projectId, settings, args, origins = [] }: Sources,
): Promise<Masker> {
  const { db, env } = platform;
  const project = await findProject(db, projectId);
  const roots = [settings?.directory, project.path].filter((root) => typeof root === "string");
  const [providers, secret, ...envFiles] = await Promise.all([
    loadProviders(platform),
    installationSecret(env),
    ...roots.flatMap((root) => ENV_FILES.map((name) => readEnvFile(path.join(root, name)))),
  ]);
  const { PWD, OLDPWD, SSH_AUTH_SOCK, ...variables } = env.variables;
  const works = [{ settings, args }, ...origins];
  const granted = works
    .flatMap((work) => work.settings?.grants.variables ?? [])
    .map((name) => env.variables[name]);
  const secrets = [
    secret,
    ...providers.map(({ key }) => key),
    ...granted,
    ...[variables, envFiles, ...works.flatMap((work) => [work.settings?.mcpServers, work.args])].flatMap(
      secretsIn,
    ),
  ];
  return new Masker({
    secrets: secrets.filter((value) => value !== undefined),
    roots,
    folders: [env.home, personalDirectory(platform)],
  });
}

/** A file that is missing or unreadable here could not be read by an agent either. */
function readEnvFile(file: string): Promise<object> {
  return readDefinitionFile(file).then(parseEnv, () => ({}));
}

/** The texts under a secret's name, the values of NAME=value within the others, and the passwords of URLs. */
function secretsIn(source: unknown): string[] {
  const found: string[] = [];
  const pending = [{ value: source, isSecret: false }];
  for (const { value, isSecret } of pending) {
    if (typeof value === "string") {
      if (isSecret) found.push(value.trim().replace(/^(Bearer|Basic) +/, ""));
      for (const { start, end } of findNamedSecrets(value)) found.push(value.slice(start, end));
      const password = value.length <= MAX_SECRET_LENGTH && URL.parse(value)?.password;
      if (password) found.push(password);
    } else if (isRecord(value) || Array.isArray(value)) {
      for (const [name, item] of Object.entries<unknown>(value))
        pending.push({ value: item, isSecret: isSecret || isSecretName(name) });
    }
  }
  return [...new Set(found)].filter(({ length }) => length <= MAX_SECRET_LENGTH).slice(0, MAX_FOUND_SECRETS);
}
