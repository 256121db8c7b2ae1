import fs from "node:fs/promises";
import path from "node:path";
import { glob } from "tinyglobby";
import { z } from "zod";
import { decodeText } from "@/server/platform/decode-text.mjs";

const MANIFEST = ".claude-plugin/plugin.json";
const manifestSchema = z.object({ name: z.string().trim().min(1) });
const installSchema = z.object({ installPath: z.string(), projectPath: z.string().optional() });
const registrySchema = z.object({
  plugins: z.record(z.string(), z.union([installSchema, z.array(installSchema)])),
});

export interface Plugin {
  name: string;
  directory: string;
}

/** Claude Code plugins: those that the project holds, then those installed at home. */
export async function listPlugins(projectDirectory: string, homeDirectory: string): Promise<Plugin[]> {
  const pluginsHome = path.join(homeDirectory, ".claude", "plugins");
  const found = await Promise.all([
    projectPlugins(projectDirectory),
    installedPlugins(pluginsHome, projectDirectory),
    pluginsAt(pluginsHome, ["*/"]),
  ]);
  return found
    .flat()
    .filter((plugin, index, all) => all.findIndex(({ name }) => name === plugin.name) === index);
}

export function projectPlugins(projectDirectory: string): Promise<Plugin[]> {
  return pluginsAt(projectDirectory, ["", "plugins/*/", ".claude/plugins/*/"]);
}

async function pluginsAt(root: string, folders: string[]): Promise<Plugin[]> {
  const patterns = folders.map((folder) => folder + MANIFEST);
  const manifests = await glob(patterns, {
    cwd: root,
    absolute: true,
    dot: true,
    ignore: ["**/node_modules"],
  });
  return Promise.all(
    manifests.sort().map(async (file) => {
      const directory = path.resolve(file, "..", "..");
      return { name: (await readJson(file, manifestSchema))?.name ?? path.basename(directory), directory };
    }),
  );
}

async function installedPlugins(pluginsHome: string, projectDirectory: string): Promise<Plugin[]> {
  const registry = await readJson(path.join(pluginsHome, "installed_plugins.json"), registrySchema);
  return Object.entries(registry?.plugins ?? {}).flatMap(([key, installs]) =>
    [installs]
      .flat()
      .filter(({ projectPath = projectDirectory }) => path.relative(projectPath, projectDirectory) === "")
      .map(({ installPath }) => ({ name: key.replace(/@[^@]*$/, ""), directory: installPath })),
  );
}

/** Another program owns these files, so one that is missing or of another shape is not an error. */
async function readJson<Value>(file: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
  try {
    return schema.parse(JSON.parse(decodeText(await fs.readFile(file))));
  } catch {
    return undefined;
  }
}
