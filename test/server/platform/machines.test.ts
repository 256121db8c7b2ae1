import { spawnSync } from "node:child_process";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { explainRefusal } from "@/server/platform/command-sandbox";
import { lastingHostName } from "@/server/platform/host-name";
import { projectForFolder } from "@/server/projects/add-project";
import { projectDirectory } from "@/server/projects/project-directory";
import { MUSTER } from "@/test/support/cli";
import { testContext } from "@/test/support/platform";
import { scratchFolder } from "@/test/support/scratch";
import { appAddress } from "@/worker/inngest/app-address";

test("a machine whose host name changes keeps its projects, and is reached under the new name", async () => {
  const hostname = vi.spyOn(os, "hostname").mockReturnValue("laptop.home");
  onTestFinished(() => hostname.mockRestore());
  const atHome = await testContext();
  const project = await projectForFolder(atHome, scratchFolder(), true);

  hostname.mockReturnValue("laptop.office");
  const atOffice = await testContext(atHome.env.variables);
  expect((await projectForFolder(atOffice, project.path, true)).id).toBe(project.id);
  expect(await projectDirectory(atOffice, project)).toBe(project.path);
  expect(appAddress(atOffice.env, { host: "0.0.0.0", port: 1 }).origin).toBe("http://laptop.office:1");

  const named = await testContext({ ...atHome.env.variables, MUSTER_HOST_NAME: "chosen" });
  expect(named.env.host).toBe("chosen");
});

test("machines and containers that share or copy a data folder stay apart", async () => {
  const ctx = await testContext();
  const home = scratchFolder();
  const nameOf = (host: string, machine: string | null, databaseUrl?: string) =>
    lastingHostName({ ...ctx.env, home, host, databaseUrl }, ctx.db, async () => machine);

  expect(await nameOf("first", "A", "postgresql://")).toBe("first");
  expect(await nameOf("renamed", "A", "postgresql://")).toBe("first");
  expect(await nameOf("second", "B", "postgresql://")).toBe("second");
  expect(await nameOf("container", null, "postgresql://")).toBe("container");

  expect(await nameOf("container", null)).toBe("first");
  await projectForFolder({ ...ctx, env: { ...ctx.env, host: "container" } }, scratchFolder(), true);
  expect(await nameOf("container", null)).toBe("container");
});

test("a sandbox that AppArmor refuses comes with the remedy", async () => {
  const folder = scratchFolder({ on: "1\n", off: "0\n" });
  const explain = (setting: string) => explainRefusal("Permission denied", path.join(folder, setting));

  expect(await explain("on")).toMatch(/Permission denied.*bwrap-userns-restrict/);
  for (const setting of ["off", "missing"]) expect(await explain(setting)).not.toContain("AppArmor");
});

test("Windows is told to use WSL", () => {
  const asWindows = `data:text/javascript,Object.defineProperty(process, "platform", { value: "win32" })`;
  const started = spawnSync(process.execPath, ["--import", asWindows, MUSTER], { env: {}, encoding: "utf8" });

  expect(started).toMatchObject({ status: 2, stderr: expect.stringContaining("WSL") });
});
