import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { cloneProject, pushBranches } from "@/server/projects/clone";
import { commandPlatform } from "@/test/support/commands";
import { git, scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";

const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;

test("a pushed branch brings its LFS files to the origin", async ({ skip }) => {
  skip(!hasLfs, "needs Git LFS: apt install git-lfs");
  const origin = scratchFolder();
  git(origin, "clone", "--bare", scratchRepository({ ".gitattributes": "*.bin filter=lfs -text\n" }), ".");
  const platform = commandPlatform();
  const clone = await cloneProject(platform, "project", `file://${origin}`);
  git(clone, "lfs", "install", "--local", "--skip-repo");
  git(clone, "switch", "-c", "muster/one");
  writeFiles(clone, { "model.bin": "large content" });
  git(clone, "add", "--all");
  git(clone, "commit", "-m", "Work");
  await pushBranches(platform, clone, ["muster/one"]);

  const elsewhere = scratchFolder();
  git(elsewhere, "clone", "--no-checkout", `file://${origin}`, ".");
  git(elsewhere, "lfs", "install", "--local", "--skip-repo");
  git(elsewhere, "checkout", "muster/one");
  expect(git(origin, "show", "muster/one:model.bin")).toContain("oid sha256:");
  expect(fs.readFileSync(path.join(elsewhere, "model.bin"), "utf8")).toBe("large content");
});
