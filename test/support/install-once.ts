import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/** Installs npm packages into a folder of their own, unless it has these very ones. */
export function installOnce(folder: string, dependencies: Record<string, string>) {
  const manifest = JSON.stringify({ private: true, dependencies });
  const stamp = path.join(folder, "installed.json");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === manifest) return;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, "package.json"), manifest);
  execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund"], {
    cwd: folder,
    stdio: "inherit",
  });
  fs.writeFileSync(stamp, manifest);
}
