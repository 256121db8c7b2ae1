// Installs Muster in each way that the docs describe, then serves the dashboard and runs a workflow from
// another folder. It needs the npm registry, so it is not a part of `npm test`.
// With --quick, it tries only the tarball, installed globally.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { prepare, root } from "../../server/launcher/prepare.mjs";
import { runMainJob, startModel } from "./main-job.mjs";

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "muster-install-"));
const folder = (name) => fs.mkdtempSync(path.join(scratch, `${name}-`));
const model = await startModel(scratch);
const npm = (cwd, ...args) =>
  execFileSync("npm", [...args, "--loglevel=error"], {
    cwd,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });

/** Only npm's own settings carry over, since a git install fetches its build tools on first use. */
const npmSettings = {
  npm_config_userconfig: npm(root, "config", "get", "userconfig").trim(),
  npm_config_cache: npm(root, "config", "get", "cache").trim(),
  npm_config_prefer_offline: "true",
};

function install(source, isGlobal) {
  const prefix = folder("prefix");
  npm(prefix, "install", ...(isGlobal ? ["--global"] : []), "--prefix", prefix, "--prefer-offline", source);
  return { prefix, muster: path.join(prefix, isGlobal ? "bin/muster" : "node_modules/.bin/muster") };
}

/** Gives the seconds from starting the server to its first page. */
async function check(muster, cache) {
  const home = folder("home");
  const options = {
    cwd: folder("project"),
    env: { PATH: process.env.PATH, HOME: home, XDG_CACHE_HOME: cache, ...npmSettings, ...model.variables },
  };
  const run = JSON.parse(execFileSync(muster, ["run", "review-changes", "--dry-run", "--json"], options));
  assert.equal(run.status, "completed");
  assert.ok(run.agents.answered > 0);
  const { token } = JSON.parse(
    execFileSync(muster, ["token", "create", "--role", "member", "--json"], options),
  );

  const startedAt = performance.now();
  const server = spawn(muster, ["serve", "--port", "0"], options);
  try {
    const link = new URL(await firstLink(server));
    assert.equal((await fetch(`${link.origin}/api/health`)).status, 200);
    assert.match(await (await fetch(link)).text(), /<form/);
    const seconds = (performance.now() - startedAt) / 1000;
    await runMainJob(callerOf(link.origin, token), options.cwd);
    return seconds;
  } finally {
    if (server.kill()) await once(server, "exit");
  }
}

function callerOf(origin, token) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return async (procedure, input) => {
    const request = { method: "POST", headers, body: JSON.stringify(input) };
    const { result, error } = await (await fetch(`${origin}/api/trpc/${procedure}`, request)).json();
    assert.equal(error, undefined, procedure);
    return result.data;
  };
}

function firstLink(server) {
  return new Promise((resolve, reject) => {
    let output = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (text) => {
        output += text;
        const link = /(http:\S+\/join\/\S+)\s/.exec(output);
        if (link) resolve(link[1]);
      });
    }
    server.on("exit", () => reject(new Error(`The server ended before it printed a link:\n${output}`)));
  });
}

try {
  await prepare({ dashboard: true });
  const tarball = path.join(scratch, npm(root, "pack", "--pack-destination", scratch).trim());
  console.log(`The tarball has ${(fs.statSync(tarball).size / 1e6).toFixed(1)} MB.`);
  const isQuick = process.argv.includes("--quick");
  const sources = { "the tarball": tarball, ...(!isQuick && { "a git URL": `git+${pathToFileURL(root)}` }) };
  for (const [name, source] of Object.entries(sources)) {
    const cache = folder("cache");
    for (const isGlobal of isQuick ? [true] : [true, false]) {
      const { prefix, muster } = install(source, isGlobal);
      const seconds = await check(muster, cache);
      const size = execFileSync("du", ["-sm", prefix], { encoding: "utf8" }).split("\t")[0];
      fs.rmSync(prefix, { recursive: true });
      const how = isGlobal ? "globally" : "into a project";
      console.log(`✓ installed from ${name}, ${how}: ${size} MB, first page after ${seconds.toFixed(1)} s`);
    }
    if (source === tarball)
      assert.deepEqual(fs.readdirSync(cache), [], "A built tarball needs no further build.");
  }
} finally {
  await model.close();
  fs.rmSync(scratch, { recursive: true, force: true });
}
