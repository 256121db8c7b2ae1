import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { BoundedText } from "@/server/platform/bounded-text";
import { agentVariables } from "@/server/platform/command-variables";
import { endTree, startTickOf } from "@/server/platform/process-table.mjs";
import { endCommandsOf, isInsideAgentCommand, runCommand } from "@/server/platform/processes";
import { commandPlatform, hasSandbox, NEEDS_SANDBOX, sleeper } from "@/test/support/commands";
import { scratchFolder } from "@/test/support/scratch";

function run(platform, command, options = {}) {
  return runCommand(platform, {
    command,
    directory: scratchFolder(),
    variables: { PATH: process.env.PATH },
    jobId: "run_test",
    signal: new AbortController().signal,
    sandbox: { writablePaths: [], network: true },
    ...options,
  });
}

function workerProgram() {
  const outfile = path.join(scratchFolder(), "worker.mjs");
  const entryPoints = [path.join(import.meta.dirname, "fixtures/command-worker.ts")];
  // CommonJS libraries in the bundle require Node's modules.
  const js = 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);';
  buildSync({ entryPoints, outfile, banner: { js }, bundle: true, format: "esm", platform: "node" });
  return outfile;
}

function startWorker({ env }, ...commands) {
  const options = { env: env.variables, stdio: "ignore" };
  const worker = spawn(process.execPath, [workerProgram(), scratchFolder(), ...commands], options);
  onTestFinished(() => void worker.kill("SIGKILL"));
  return worker;
}

/** Four children: a plain one, one deaf to SIGTERM, one in its own session, and a daemon with no environment. */
function stubborn({ command }) {
  const session = process.platform === "linux" ? "setsid" : "";
  return `${command} & (trap '' TERM; exec ${command}) & ${session} ${command} &
    (env -i ${session} ${command} >/dev/null 2>&1 &); wait`;
}

for (const sandbox of ["off", "on"]) {
  const title = sandbox === "on" ? `in the sandbox (${NEEDS_SANDBOX})` : "without a sandbox";
  describe.skipIf(sandbox === "on" && !hasSandbox)(`a command ${title}`, () => {
    const newPlatform = () => commandPlatform({ MUSTER_SANDBOX: sandbox });

    it("gives its exit code and both streams, and reads no input", async () => {
      const result = await run(newPlatform(), "cat; echo é >/dev/stdout; echo oops >/dev/stderr; exit 3");
      expect(result).toMatchObject({ ending: "exited", exitCode: 3, stdout: "é\n", stderr: "oops\n" });
    });

    it("keeps the start and the end of a flood, and streams all of it", async () => {
      let streamed = 0;
      const onOutput = (text) => (streamed += text.length);
      const result = await run(newPlatform(), "seq 200000", { maxOutputLength: 100, onOutput });
      expect(result.output).toMatch(/^1\n2\n[^]*1,288,795 characters left out[^]*\n200000\n$/);
      expect([result.isTruncated, streamed]).toEqual([true, 1_288_895]);
    });

    it("leaves no background process when it returns, though one holds its output open", async () => {
      const sleep = sleeper();
      const result = await run(newPlatform(), `${sleep.command} & sleep 0.1; echo done`);
      expect([result.output, result.exitCode, sleep.running()]).toEqual(["done\n", 0, 0]);
    });

    it("has lost every stubborn child by the time an abort resolves", async () => {
      const [platform, sleep, stop] = [newPlatform(), sleeper(), new AbortController()];
      const result = run(platform, stubborn(sleep), { signal: stop.signal });
      await expect.poll(sleep.running).toBe(4);
      stop.abort();
      expect(await result).toMatchObject({ ending: "aborted", exitCode: null });
      expect(sleep.running()).toBe(0);
      expect(fs.readdirSync(path.join(platform.env.home, "commands"))).toEqual([]);
    });

    it("gets SIGTERM first, so that it can tidy up", async () => {
      const stop = new AbortController();
      const command = "trap 'echo tidied; exit' TERM; echo ready; while :; do sleep 0.05; done";
      const result = await run(newPlatform(), command, { signal: stop.signal, onOutput: () => stop.abort() });
      expect(result.stdout).toBe("ready\ntidied\n");
    });

    it("does not outlive a killed worker, whatever else that has run", async () => {
      const [platform, sleep] = [newPlatform(), sleeper()];
      const worker = startWorker(platform, stubborn(sleep), "true", sleep.command);
      await expect.poll(sleep.running).toBe(5);
      await expect.poll(() => fs.readdirSync(path.join(platform.env.home, "commands"))).toHaveLength(2);
      worker.kill("SIGKILL");
      await expect.poll(sleep.running).toBe(0);
    });

    it("of a frozen worker is ended by the next holder, while other jobs go on", async () => {
      const [platform, old, other, stop] = [newPlatform(), sleeper(), sleeper(), new AbortController()];
      const worker = startWorker(platform, `${old.command} & ${old.command}`);
      const otherJob = run(platform, other.command, { jobId: "run_older", signal: stop.signal });
      await expect.poll(() => [old.running(), other.running()]).toEqual([2, 1]);
      worker.kill("SIGSTOP");
      await endCommandsOf(platform.env, "run_old");
      expect([old.running(), other.running()]).toEqual([0, 1]);
      stop.abort();
      await otherJob;
    });
  });
}

describe("runCommand", () => {
  it("ends a command at its timeout", async () => {
    const result = await run(commandPlatform(), sleeper().command, { timeoutMs: 50 });
    expect(result).toMatchObject({ ending: "timed-out", exitCode: null });
  });

  it("starts nothing once aborted", async () => {
    const directory = scratchFolder();
    const result = await run(commandPlatform(), "touch ran", { directory, signal: AbortSignal.abort() });
    expect([result.ending, fs.readdirSync(directory)]).toEqual(["aborted", []]);
  });

  it("names what is wrong with a command that cannot start", async () => {
    const platform = commandPlatform();
    await expect(run(platform, "x".repeat(130_000))).rejects.toThrow("at most 120 kB");
    await expect(run(platform, "echo \0")).rejects.toThrow("NUL");
    await expect(run(platform, "ls", { directory: path.join(scratchFolder(), "no") })).rejects.toThrow(
      "missing",
    );
  });
});

describe("an agent's environment", () => {
  it("has tools and granted variables, but no keys and none of Muster's settings", () => {
    const secrets = { ANTHROPIC_API_KEY: "a", AWS_SECRET_ACCESS_KEY: "b", INNGEST_SIGNING_KEY: "c" };
    const proxies = { HTTP_PROXY: "http://proxy.invalid", HTTPS_PROXY: "http://me:pw@proxy.invalid" };
    const { env } = commandPlatform({ ...secrets, ...proxies, MUSTER_LOCAL_KEY: "d", NPM_TOKEN: "e" });
    const variables = agentVariables(env, { variables: ["NPM_TOKEN", "MUSTER_LOCAL_KEY"] });
    const passedOn = Object.keys(env.variables).filter((name) => name in variables);
    expect(passedOn.sort()).toEqual(["HOME", "HTTP_PROXY", "NPM_TOKEN", "PATH"]);
  });

  it("gives away a program that an agent started, even with the environment cleared", async () => {
    const platform = commandPlatform({ MUSTER_SANDBOX: "off" });
    const ask = `"${process.execPath}" "${workerProgram()}"`;
    const variables = agentVariables(platform.env, { variables: [] });
    const byAgent = await run(platform, `${ask}; env -i ${ask}; true`, { variables });
    expect(byAgent.stdout).toBe("agent\nagent\n");
    // These tests may themselves be run by an agent.
    const byUser = await run(platform, ask);
    expect(byUser.stdout).toBe(isInsideAgentCommand(platform.env) ? "agent\n" : "person\n");
  });
});

it("bounds a text the same way however it arrives", () => {
  const property = fc.property(fc.array(fc.string()), (pieces) => {
    const whole = pieces.join("");
    const bounded = pieces.reduce((text, piece) => text.append(piece), new BoundedText(10)).toString();
    expect(bounded.replace(/\n\[….*…\]\n/, "")).toBe(
      whole.length > 10 ? whole.slice(0, 5) + whole.slice(-5) : whole,
    );
  });
  fc.assert(property, { seed: 1 });
});

it("no command outlives a worker that is killed in a burst of starts", async () => {
  const sleep = sleeper();
  const worker = startWorker(commandPlatform({ MUSTER_SANDBOX: "off" }), ...Array(120).fill(sleep.command));
  await expect.poll(sleep.running).toBeGreaterThan(100);
  worker.kill("SIGKILL");
  await expect.poll(sleep.running).toBe(0);
});

it.runIf(process.platform === "linux")(
  "spares a stranger that has been given a tree's group id",
  async () => {
    const sleep = sleeper();
    const { pid } = spawn("/bin/sh", ["-c", `exec ${sleep.command}`], { detached: true, stdio: "ignore" });
    await expect.poll(sleep.running).toBe(1);
    const [tag, startTick] = ["100000000000000", startTickOf(pid)];

    await endTree(tag, pid, startTick - 1);
    expect(sleep.running()).toBe(1);
    await endTree(tag, pid, startTick);
    expect(sleep.running()).toBe(0);
  },
);
