import { MusterError } from "@/server/core/errors";
import { type ProjectSettings, projectSettingsSchema } from "@/server/core/project-settings";
import type { Rows, Tx } from "@/server/platform/database";
import { fromStored } from "@/server/core/stored";

export interface Project {
  id: string;
  slug: string;
  name: string;
  path: string | null;
  host: string | null;
  gitUrl: string | null;
  settings: ProjectSettings;
}

export function toProject(row: Rows.Project): Project {
  const { id, slug, name, path, host, gitUrl } = row;
  return {
    id,
    slug,
    name,
    path,
    host,
    gitUrl,
    settings: fromStored(projectSettingsSchema, row.settingsJson),
  };
}

export async function findProject(tx: Tx, idOrSlug: string): Promise<Project> {
  const row = await tx.project.findFirst({ where: { OR: [{ id: idOrSlug }, { slug: idOrSlug }] } });
  if (row) return toProject(row);
  throw new MusterError("not-found", `There is no project "${idOrSlug}". Add it on the Projects page.`);
}
