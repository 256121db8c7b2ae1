import os from "node:os";
import path from "node:path";
import { installOnce } from "@/test/support/install-once";

const CACHE = path.resolve(
  process.env.MUSTER_PLAYWRIGHT_CACHE || path.join(os.homedir(), ".cache", "muster", "playwright-mcp"),
);

export const SERVER = path.join(CACHE, "node_modules", ".bin", "playwright-mcp");

/** Installs the release that the example names. */
export default function installServer() {
  installOnce(CACHE, { "@playwright/mcp": "0.0.86" });
}
