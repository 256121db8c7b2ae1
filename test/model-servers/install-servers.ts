import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** Each gets a folder of its own: side by side, Ollama loads llama.cpp's libraries and crashes. */
const PACKAGES = { "llama-server": "llama.cpp=9222=cpu*", ollama: "ollama=0.24.0=cpu*" };
const CACHE = path.resolve(
  process.env.MUSTER_SERVERS_CACHE || path.join(os.homedir(), ".cache", "muster", "model-servers"),
);

export const serverProgram = (name: string) => path.join(CACHE, name, "bin", name);

/** Installs llama.cpp and Ollama from conda-forge, once. */
export default function installServers() {
  for (const [program, spec] of Object.entries(PACKAGES)) {
    const prefix = path.join(CACHE, program);
    const stamp = path.join(prefix, "installed.txt");
    if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === spec) continue;
    const options = [
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      "--override-channels",
      "--channel",
      "conda-forge",
    ];
    execFileSync(findInstaller(), ["create", ...options, spec], { stdio: "inherit" });
    fs.writeFileSync(stamp, spec);
  }
}

function findInstaller() {
  const found = ["micromamba", "mamba", "conda"].find((name) => spawnSync(name, ["--version"]).status === 0);
  if (found) return found;
  throw new Error(
    "These tests install llama.cpp and Ollama from conda-forge. Put micromamba, mamba or conda on the PATH.",
  );
}
