import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { removeLeftDrafts, withDraft } from "@/server/platform/drafts";
import { commandPlatform } from "@/test/support/commands";
import { scratchFolder } from "@/test/support/scratch";

test("a draft whose writer never ended is removed, and the user's files of like names stay", async () => {
  const [{ env }, folder] = [commandPlatform(), scratchFolder({ a: "", ".draft_mine": "" })];
  await new Promise<void>((written) => {
    void withDraft(env, path.join(folder, "a"), (name) => {
      fs.writeFileSync(path.join(folder, name), "half");
      written();
      return new Promise(() => undefined);
    });
  });
  expect(fs.readdirSync(folder)).toHaveLength(3);
  await removeLeftDrafts(env);
  expect(fs.readdirSync(folder)).toEqual([".draft_mine", "a"]);
});
