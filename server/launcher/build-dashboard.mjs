import fs from "node:fs";
import path from "node:path";
import { root, runNode } from "./prepare.mjs";

const HASH = /-[0-9a-f]{16}$/;

export function buildDashboard() {
  runNode("node_modules/next/dist/bin/next", ["build"], { NEXT_TELEMETRY_DISABLED: "1" });
  useRealPackageNames();
}

/** Turbopack loads a package as `name-<hash>`, through a symbolic link. `npm pack` drops those links. */
function useRealPackageNames() {
  const aliases = listAliases(path.join(root, ".next/node_modules"));
  const folder = path.join(root, ".next/server");
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (!name.endsWith(".js") || fs.statSync(path.join(folder, name)).isDirectory()) continue;
    const code = fs.readFileSync(path.join(folder, name), "utf8");
    const renamed = aliases.reduce((text, alias) => text.replaceAll(alias, alias.replace(HASH, "")), code);
    if (renamed !== code) fs.writeFileSync(path.join(folder, name), renamed);
  }
}

/**
 * The links' names, without their scope.
 * @param {string} folder
 */
function listAliases(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.flatMap((name) => (name.startsWith("@") ? fs.readdirSync(path.join(folder, name)) : name));
}
