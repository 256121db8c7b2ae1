import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Grants } from "@/server/core/project-settings";
import type { Environment } from "./environment";
import { isInside } from "./paths";

const words = (text: string): string[] => text.split(/\s+/);

/** docs/security.md lists these too. */
const IN_HOME = words(
  `.ssh .gnupg .netrc .git-credentials .password-store .local/share/keyrings .pgpass .my.cnf
   .aws .azure .kube .oci .s3cfg .boto .vault-token .docker/config.json .terraformrc .terraform.d/credentials.tfrc.json
   .npmrc .yarnrc.yml .pypirc .gem/credentials .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties
   .nuget/NuGet/NuGet.Config .composer/auth.json .cache/huggingface/token .cache/huggingface/stored_tokens
   .claude/.credentials.json .codex/auth.json .local/share/opencode/auth.json`,
);
const IN_CONFIG = words(
  `gcloud doctl rclone op sops/age gh glab-cli hub git/credentials github-copilot
   containers/auth.json composer/auth.json pypoetry/auth.toml`,
);
const IN_CARGO = ["credentials", "credentials.toml"];

/** Each names a file of credentials. Granting the variable leaves its file in view. */
const FILE_VARIABLES = ["AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG"];

export type CredentialGrants = Partial<Pick<Grants, "hideCredentials" | "allowedCredentials" | "variables">>;

/**
 * The real paths of the credential stores that an agent in `folder` must not see, whether or not they exist.
 * It runs before every command and file tool, and these few look-ups cost less than their trips to the thread pool.
 */
export function hiddenCredentials(
  { variables }: Environment,
  grants: CredentialGrants | undefined,
  folder: string,
): string[] {
  if (!grants?.hideCredentials) return [];
  const home = realPath(variables.HOME ?? os.homedir());
  const under = (bases: (string | undefined)[], names: string[]): string[] =>
    bases.flatMap((base) => (base ? names.map((name) => path.resolve(home, base, name)) : []));
  const stores = [
    ...under([home], IN_HOME),
    ...under([".config", variables.XDG_CONFIG_HOME], IN_CONFIG),
    ...under([".cargo", variables.CARGO_HOME], IN_CARGO),
    ...FILE_VARIABLES.filter((name) => !grants.variables?.includes(name))
      .flatMap((name) => variables[name]?.split(path.delimiter) ?? [])
      .filter((file) => path.isAbsolute(file)),
  ];
  const allowed = (grants.allowedCredentials ?? []).map((entry) =>
    realPath(path.resolve(home, entry.replace(/^~(?=\/|$)/, "."))),
  );
  const hidden = [...new Set(stores.map(realPath))]
    .filter((store) => !isInside(store, folder))
    .flatMap((store) => allBut(store, allowed));
  return hidden.filter((store) => !hidden.some((other) => store.startsWith(other + path.sep)));
}

/** A store of which a part is allowed comes apart into the rest of what it holds. */
function allBut(store: string, allowed: string[]): string[] {
  if (allowed.some((entry) => isInside(entry, store))) return [];
  if (!allowed.some((entry) => isInside(store, entry))) return [store];
  try {
    const entries = fs.readdirSync(store, { withFileTypes: true }).filter((it) => !it.isSymbolicLink());
    return entries.flatMap(({ name }) => allBut(path.join(store, name), allowed));
  } catch {
    return [store];
  }
}

function realPath(file: string): string {
  return fs.existsSync(file) ? fs.realpathSync.native(file) : file;
}
