import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serverProgram } from "./install-servers";
import { GO_TEMPLATE, type Rules, tinyModel } from "./tiny-model";

interface Launch {
  home: string;
  port: number;
  contextTokens: number;
}

const SERVERS = {
  "llama.cpp": {
    command: ({ port, contextTokens }: Launch) => [
      ...["llama-server", "--model", "tiny.gguf", "--alias", "tiny", "--jinja", "--offline", "--no-webui"],
      ...["--host", "127.0.0.1", "--port", port, "--ctx-size", contextTokens, "--parallel", 1],
      ...["--threads", 1, "--n-predict", 200],
    ],
    variables: () => ({}),
    health: "/health",
    loadModel: async () => {},
  },
  Ollama: {
    command: () => ["ollama", "serve"],
    variables: ({ port, contextTokens }: Launch) => ({
      OLLAMA_HOST: `127.0.0.1:${port}`,
      OLLAMA_CONTEXT_LENGTH: String(contextTokens),
      OLLAMA_NO_CLOUD: "1",
    }),
    health: "/api/version",
    async loadModel(url: string, model: Buffer) {
      const digest = `sha256:${createHash("sha256").update(model).digest("hex")}`;
      await post(`${url}/api/blobs/${digest}`, model);
      const common = {
        files: { "tiny.gguf": digest },
        parameters: { num_thread: 1, num_predict: 200 },
        stream: false,
      };
      await post(`${url}/api/create`, JSON.stringify({ ...common, model: "tiny", template: GO_TEMPLATE }));
      await post(
        `${url}/api/create`,
        JSON.stringify({ ...common, model: "toolless", template: "{{ .Prompt }}" }),
      );
    },
  },
};

export const SERVER_NAMES = Object.keys(SERVERS);

/** A real server on loopback, with a fresh home, that serves a generated model as `tiny`. */
export async function startRealServer(name: string, rules: Rules, contextTokens: number) {
  const { command, variables, health, loadModel } = SERVERS[name];
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "muster-server-"));
  const launch = { home, port: await freePort(), contextTokens };
  const url = `http://127.0.0.1:${launch.port}`;
  const model = tinyModel(rules);
  fs.writeFileSync(path.join(home, "tiny.gguf"), model);

  let log = "";
  let child;
  let exited;
  const start = async () => {
    const [program, ...args] = command(launch).map(String);
    const env = { PATH: process.env.PATH, HOME: home, ...variables(launch) };
    child = spawn(serverProgram(program), args, { cwd: home, env, detached: true });
    exited = once(child, "exit");
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
    while (!(await fetch(url + health).catch(() => null))?.ok) {
      if (child.exitCode !== null || child.signalCode !== null)
        throw new Error(`${name} did not start:\n${log}`);
      await sleep(100);
    }
  };
  /** The whole group, because Ollama runs a model in a second process. */
  const kill = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
    await exited;
  };
  await start();
  await loadModel(url, model);
  return {
    ...{ url, start, kill, log: () => log },
    variables: { MUSTER_LOCAL_URL: `${url}/v1`, MUSTER_MODEL: "local/tiny" },
    remove: () => kill().then(() => fs.rmSync(home, { recursive: true, force: true })),
  };
}

async function post(url: string, body: string | Buffer) {
  const response = await fetch(url, { method: "POST", body });
  if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as net.AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
