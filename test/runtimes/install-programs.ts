import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { PROGRAMS } from "@/server/core/agents/runtimes";

export const CACHE = path.resolve(
  process.env.MUSTER_RUNTIMES_CACHE || path.join(os.homedir(), ".cache", "muster", "runtimes"),
);

export const programFile = (name: string) => path.join(CACHE, "node_modules", ".bin", name);

/** Installs the oldest supported release of each program, once. */
export default function installPrograms() {
  const packages = Object.values(PROGRAMS).map(({ npmPackage, minVersion }) => [npmPackage, minVersion]);
  const manifest = JSON.stringify({ private: true, dependencies: Object.fromEntries(packages) });
  const stamp = path.join(CACHE, "installed.json");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === manifest) return;
  fs.mkdirSync(CACHE, { recursive: true });
  fs.writeFileSync(path.join(CACHE, "package.json"), manifest);
  execFileSync("npm", ["install", "--prefix", CACHE, "--no-audit", "--no-fund"], {
    cwd: CACHE,
    stdio: "inherit",
  });
  fs.writeFileSync(stamp, manifest);
}
