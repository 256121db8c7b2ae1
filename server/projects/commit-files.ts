import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { git, withSpareIndex } from "@/server/platform/git";
import { removeFolder } from "@/server/platform/paths";

/** Gives `use` the project's files at a commit, in a folder that is then removed. Nothing of theirs is run. */
export async function withFilesOf<Result>(
  repository: string,
  commit: string,
  use: (directory: string) => Promise<Result>,
): Promise<Result> {
  const folder = await fs.realpath(await fs.mkdtemp(path.join(os.tmpdir(), "muster-commit-")));
  try {
    await withSpareIndex(async (index) => {
      const variables = { ...index, GIT_LFS_SKIP_SMUDGE: "1" };
      await git(repository, ["read-tree", commit], { variables });
      await git(repository, ["checkout-index", "--all", `--prefix=${folder}/`], { variables });
    });
    const directory = path.resolve(folder, await git(repository, ["rev-parse", "--show-prefix"]));
    await fs.mkdir(directory, { recursive: true });
    return await use(directory);
  } finally {
    await removeFolder(folder);
  }
}
