import fs from "node:fs";
import path from "node:path";
import { PROGRAMS } from "@/server/core/agents/runtimes";
import { scratchFolder } from "./scratch";

/** Settings that name programs which only tell a version. A runtime that is left out is missing. */
export function programsOfVersions(versions: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, version] of Object.entries(versions))
    fs.writeFileSync(path.join(folder, name), `#!/bin/sh\necho ${name} ${version}\n`, { mode: 0o755 });
  return Object.fromEntries(
    Object.entries(PROGRAMS).map(([name, { setting }]) => [setting, path.join(folder, name)]),
  );
}
