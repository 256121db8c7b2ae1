import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { addProject } from "@/server/projects/add-project";
import { updateProject } from "@/server/projects/update-project";
import { testContext } from "@/test/support/platform";

it("reads a folder in the settings as it does when a project is added", async () => {
  const ctx = await testContext();
  const inHome = (name: string) => path.join(ctx.env.variables.HOME, name);
  for (const name of ["first", "second"]) fs.mkdirSync(inHome(name));
  const { id, path: added } = await addProject(ctx, { location: "~/first" });
  expect(added).toBe(inHome("first"));
  expect((await updateProject(ctx, { id, path: " ~/second " })).path).toBe(inHome("second"));

  for (const relative of [".", "..", "test"]) {
    await expect(addProject(ctx, { location: relative })).rejects.toThrow("Start a path with / or ~/");
    await expect(updateProject(ctx, { id, path: relative })).rejects.toThrow("Start a path with / or ~/");
  }
  await expect(updateProject(ctx, { id, path: "~/missing" })).rejects.toThrow("There is no folder");
});
