import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { findProject } from "@/server/projects/project";
import { updateProject } from "@/server/projects/update-project";
import { commandPlatform, hasSandbox, NEEDS_SANDBOX, toolCaller } from "@/test/support/commands";
import { callTool } from "@/test/support/model-server";
import { setUpRuns } from "@/test/support/runs";
import { folderOutsideTmp, scratchFolder, writeFiles } from "@/test/support/scratch";
import { driveToEnd } from "@/worker/drivers/drive-job";

const STORES = {
  ".ssh/id_ed25519": "SECRET ssh\n",
  ".ssh/known_hosts": "SECRET hosts\n",
  ".aws/credentials": "SECRET aws\n",
  ".config/gh/hosts.yml": "SECRET gh\n",
  ".npmrc": "registry=https://npm.example.invalid/\r\n//npm.example.invalid/:_authToken=SECRET npm\n",
  "dotfiles/netrc": "SECRET netrc\n",
  "keys/cloud.json": "SECRET cloud\n",
  "notes.md": "An open file\n",
};
const READ_ALL = "cd ~ && cat .ssh/* .aws/* .config/gh/* .npmrc .netrc keys/* notes.md 2>/dev/null";

function fakeHome() {
  const HOME = folderOutsideTmp();
  writeFiles(HOME, STORES);
  fs.symlinkSync("dotfiles/netrc", path.join(HOME, ".netrc"));
  return { HOME, GOOGLE_APPLICATION_CREDENTIALS: path.join(HOME, "keys/cloud.json") };
}

const secretsIn = (text: string) => text.match(/(?<=SECRET )\w+/g)?.sort() ?? [];

test("file tools skip the stores in a project that holds them, but for those allowed", async () => {
  const variables = fakeHome();
  fs.symlinkSync(".aws", path.join(variables.HOME, "link"));
  const grants = { hideCredentials: true, allowedCredentials: ["~/.ssh/known_hosts", "~/.config"] };
  const call = toolCaller(variables.HOME, { platform: commandPlatform(variables), grants });
  expect(secretsIn((await call("search_files", { pattern: "SECRET" })).output)).toEqual(["gh", "hosts"]);
  expect((await call("list_files", {})).output).not.toContain("id_ed25519");
  for (const file of [".ssh/id_ed25519", "link/credentials", "dotfiles/netrc", ".npmrc"])
    expect((await call("read_file", { path: file })).output).toContain("closed to this agent");
  expect(await call("write_file", { path: ".pypirc", content: "" })).toMatchObject({ isError: true });
});

describe.skipIf(!hasSandbox)(`commands (${NEEDS_SANDBOX})`, () => {
  test("see empty stores, also where they can write around them, and npm keeps its registry", async () => {
    const variables = fakeHome();
    const platform = commandPlatform(variables);
    const shell = async (directory: string, command: string, more = {}) => {
      const call = toolCaller(directory, { platform, grants: { hideCredentials: true, ...more } });
      return (await call("shell", { command })).output;
    };
    const seen = await shell(scratchFolder(), READ_ALL);
    expect(seen).toContain("registry=https://npm.example.invalid/\nAn open file");
    expect(secretsIn(seen)).toEqual([]);
    const refused = await shell(scratchFolder(), "echo 'Permission denied (publickey).'; exit 255");
    expect(refused).toContain("This project hides credential stores");
    const allowed = {
      allowedCredentials: ["~/.npmrc", "~/.ssh/known_hosts"],
      variables: ["GOOGLE_APPLICATION_CREDENTIALS"],
    };
    expect(secretsIn(await shell(scratchFolder(), READ_ALL, allowed))).toEqual(["cloud", "hosts", "npm"]);

    await shell(variables.HOME, "mv .config moved; mv .ssh moved-too; echo > .npmrc; touch .config/new");
    expect(await shell(variables.HOME, "grep -r SECRET .")).not.toContain("SECRET");
    expect(fs.readFileSync(path.join(variables.HOME, ".npmrc"), "utf8")).toBe(STORES[".npmrc"]);
    expect(fs.readdirSync(path.join(variables.HOME, ".config"))).toEqual(["gh", "new"]);
  });

  test("of a new project find none, and an older project and its runs keep theirs until it opts in", async () => {
    const { ctx, project, start, read } = await setUpRuns({
      respond: ({ turn, toolResults }) =>
        turn === 1 ? callTool("shell", { command: READ_ALL }) : toolResults[0].output,
      variables: fakeHome(),
      worker: false,
    });
    const body = `return [await agent("look"), (await shell(${JSON.stringify(READ_ALL)})).stdout];`;
    const { signal } = new AbortController();
    const secretsSeen = async (id: string) => {
      await driveToEnd(ctx, id, { durationMs: null, drain: signal, halt: signal });
      const { result } = await read(id);
      expect(result).toEqual(Array(2).fill(expect.stringContaining("An open file")));
      return result.map((text) => secretsIn(text).length);
    };
    // As a program sends them that is older than the setting.
    const grants = { variables: [], writablePaths: [], network: true, privateAddresses: false };
    await updateProject(ctx, { id: project.id, settings: { grants } });
    expect(await secretsSeen(await start(body))).toEqual([0, 0]);

    await ctx.db.project.updateMany({ data: { settingsJson: "{}" } });
    expect((await findProject(ctx.db, project.id)).settings.grants.hideCredentials).toBe(false);
    const older = await ctx.db.run.findUnique({ where: { id: await start(body) } });
    const settingsJson = JSON.stringify({ ...JSON.parse(older.settingsJson), grants });
    await ctx.db.run.update({ where: { id: older.id }, data: { settingsJson } });
    await updateProject(ctx, { id: project.id, settings: { grants: { hideCredentials: true } } });
    expect(await secretsSeen(older.id)).toEqual([7, 7]);
    expect(await ctx.db.auditEntry.count({ where: { detail: { endsWith: "hid credential stores" } } })).toBe(
      1,
    );

    const wrong = { grants: { allowedCredentials: [".npmrc"] } };
    await expect(updateProject(ctx, { id: project.id, settings: wrong })).rejects.toThrow("starts with ~/");
  });
});
