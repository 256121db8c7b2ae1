import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { detectSandbox } from "@/server/platform/command-sandbox";
import { commandPlatform, hasSandbox, NEEDS_SANDBOX, toolCaller } from "@/test/support/commands";
import { loopbackServer } from "@/test/support/loopback-server";
import { folderOutsideTmp, git, scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";

function shellIn(directory, options = {}) {
  const call = toolCaller(directory, options);
  return (command) => call("shell", { command });
}

describe("detectSandbox", () => {
  it("says that a command can do whatever the user can when it is turned off", async () => {
    const status = await detectSandbox(commandPlatform({ MUSTER_SANDBOX: "off" }).env);
    expect(status).toEqual({ isActive: false, description: expect.stringContaining("whatever the user") });
  });

  it("does not count a bubblewrap that cannot start", async () => {
    const folder = scratchFolder({ bwrap: "#!/bin/sh\necho 'no namespaces' >&2; exit 1" });
    fs.chmodSync(path.join(folder, "bwrap"), 0o755);
    const status = await detectSandbox(commandPlatform({ PATH: folder }).env);
    expect(status).toEqual({ isActive: false, description: expect.stringMatching(/no namespaces|Linux/) });
  });
});

describe.skipIf(!hasSandbox)(`the sandbox (${NEEDS_SANDBOX})`, () => {
  it("lets a command write to its folder and to granted paths, and nowhere else", async () => {
    const [project, outside, neighbor] = [scratchFolder(), folderOutsideTmp(), scratchFolder()];
    const platform = commandPlatform({ HOME: outside });
    const shell = shellIn(project, { platform, grants: { writablePaths: ["~/profile"] } });
    expect(await shell("touch mine ~/profile/cookies")).toMatchObject({ isError: false });
    const refused = await shell(`touch ${neighbor}/x ${outside}/x`);
    expect(refused.output).toContain("Only a person can grant more");
    const written = [project, outside, neighbor].map((folder) => fs.readdirSync(folder, { recursive: true }));
    expect(written).toEqual([["mine"], ["profile", "profile/cookies"], []]);
  });

  it("keeps a private /tmp from one command to the next, and drops those of old jobs", async () => {
    const platform = commandPlatform();
    const stale = path.join(platform.env.home, "tmp", "job-old");
    writeFiles(stale, { note: "" });
    fs.utimesSync(stale, 0, 0);
    const shell = shellIn(scratchFolder(), { platform });
    await shell("echo kept > /tmp/muster-test-note");
    expect((await shell("cat $TMPDIR/muster-test-note")).output).toBe("kept");
    expect([fs.existsSync("/tmp/muster-test-note"), fs.existsSync(stale)]).toEqual([false, false]);
  });

  it.each(["elsewhere", "in the project", "in a granted path"])("hides a data folder %s", async (place) => {
    const [project, outside] = [scratchFolder(), folderOutsideTmp()];
    const parent = path.join(place === "in the project" ? project : outside, "state");
    const platform = commandPlatform({ MUSTER_HOME: path.join(parent, "muster") });
    writeFiles(platform.env.home, { "muster.db": "stored-key" });
    const writablePaths = place === "in a granted path" ? [outside, platform.env.home] : [];
    const shell = shellIn(project, { platform, grants: { writablePaths } });
    const { output } = await shell(
      `exec 2>&1; cat ${parent}/muster/muster.db; echo x > ${parent}/muster/muster.db; mv ${parent} ${parent}2; echo ran`,
    );
    expect(output).toMatch(/No such file[^]*ran/);
    expect(fs.readFileSync(path.join(platform.env.home, "muster.db"), "utf8")).toBe("stored-key");
  });

  it("shows a command no process but its own, and so no keys", async () => {
    const platform = commandPlatform({ OPENAI_API_KEY: "stored-key" });
    const { output } = await shellIn(scratchFolder(), { platform })(
      "cat /proc/[0-9]*/environ | tr '\\0' '\\n'; echo /proc/[0-9]*",
    );
    expect(output).toContain("AGENT_COMMAND=1");
    expect(output).not.toMatch(/stored-key|MUSTER_/);
    expect(output.split("\n").at(-1)).toBe("/proc/1 /proc/2");
  });

  it("cuts the network when the grant is off", async () => {
    const server = await loopbackServer((_request, response) => response.end());
    const command = `exec 3<>/dev/tcp/127.0.0.1/${server.port}`;
    expect(await shellIn(scratchFolder())(command)).toMatchObject({ isError: false });
    const offline = await shellIn(scratchFolder(), { grants: { network: false } })(command);
    expect(offline).toMatchObject({
      isError: true,
      output: expect.stringContaining("network is turned off"),
    });
  });

  it("finds programs that PATH names under /tmp", async () => {
    const programs = scratchFolder({ greet: "#!/bin/sh\necho hello" });
    fs.chmodSync(path.join(programs, "greet"), 0o755);
    const platform = commandPlatform({ PATH: `${programs}:${process.env.PATH}` });
    expect((await shellIn(scratchFolder(), { platform })("greet")).output).toBe("hello");
  });

  const COMMIT = "echo new > new.txt && git status -s && git add . && git -c user.name=Test commit -qm Add";

  it.each(["", "app"])(
    "lets git commit from the folder '%s', but not change hooks or settings",
    async (sub) => {
      const repository = scratchRepository({ "app/a.txt": "a" });
      const shell = shellIn(path.join(repository, sub));
      expect(await shell(COMMIT)).toMatchObject({ isError: false });
      expect(git(repository, "log", "-1", "--format=%s")).toBe("Add");
      expect(await shell("git config alias.x status")).toMatchObject({ isError: true });
      expect(await shell(`touch ${repository}/.git/hooks/pre-commit`)).toMatchObject({ isError: true });
    },
  );

  it("lets git commit in a worktree inside the data folder, away from the user's checkout", async () => {
    const [repository, platform] = [scratchRepository(), commandPlatform()];
    const worktree = path.join(platform.env.home, "worktrees", "one");
    git(repository, "worktree", "add", "--detach", worktree);
    const shell = shellIn(worktree, { platform });
    expect(await shell(`git switch -qc work && ${COMMIT}`)).toEqual({ isError: false, output: "?? new.txt" });
    expect(git(repository, "log", "-1", "--format=%s", "work")).toBe("Add");
    for (const file of ["README.md", ".git/index", ".git/HEAD"]) {
      expect(await shell(`echo x >> ${repository}/${file}`)).toMatchObject({ isError: true });
    }
  });

  it("mounts nothing through a symlink that a command could have left", async () => {
    const [repository, granted, outside] = [scratchRepository(), scratchFolder(), folderOutsideTmp()];
    const platform = commandPlatform();
    writeFiles(platform.env.home, { "muster.db": "stored-key" });
    fs.symlinkSync(platform.env.home, path.join(repository, ".git/modules"));
    fs.symlinkSync(outside, path.join(granted, "inner"));
    const shell = shellIn(repository, { platform, grants: { writablePaths: [granted, `${granted}/inner`] } });
    const { output } = await shell(`cat .git/modules/muster.db; touch ${outside}/x`);
    expect(output).toMatch(/No such file[^]*Read-only file system/);
  });

  it("does not open another repository because a .git file names it", async () => {
    const other = scratchRepository();
    const shell = shellIn(scratchFolder({ ".git": `gitdir: ${other}/.git\n` }));
    expect(await shell(`touch ${other}/.git/x`)).toMatchObject({ isError: true });
  });
});
