import { MusterError } from "@/server/core/errors";
import { truncate } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";

/** The id of the project with this id, slug, name or path, or else of the only one. `where` completes "Name one …". */
export async function chooseProject(tx: Tx, named: string | undefined, where: string): Promise<string> {
  const projects = await tx.project.findMany({ orderBy: { slug: "asc" } });
  const bySlug = projects.filter((project) => project.id === named || project.slug === named);
  const byName = projects.filter((project) => !named || project.name === named || project.path === named);
  const [only, ...others] = bySlug.length > 0 ? bySlug : byName;
  if (only && others.length === 0) return only.id;
  if (projects.length === 0) {
    throw new MusterError("not-configured", "This server has no project yet. Add one on its Projects page.");
  }
  const cause =
    named && !only ? `There is no project "${truncate(named, 200)}"` : "Several projects could be meant";
  throw new MusterError(
    only ? "invalid-input" : "not-found",
    `${cause}. Name one ${where}: ${projects.map(({ slug }) => slug).join(", ")}.`,
  );
}
