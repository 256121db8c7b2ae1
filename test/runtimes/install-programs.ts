import os from "node:os";
import path from "node:path";
import { PROGRAMS } from "@/server/core/agents/runtimes";
import { installOnce } from "@/test/support/install-once";

export const CACHE = path.resolve(
  process.env.MUSTER_RUNTIMES_CACHE || path.join(os.homedir(), ".cache", "muster", "runtimes"),
);

export const programFile = (name: string) => path.join(CACHE, "node_modules", ".bin", name);

/** Installs the oldest supported release of each program, once. */
export default function installPrograms() {
  const packages = Object.values(PROGRAMS).map(({ npmPackage, minVersion }) => [npmPackage, minVersion]);
  installOnce(CACHE, Object.fromEntries(packages));
}
