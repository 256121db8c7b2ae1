import fs from "node:fs/promises";
import { glob } from "tinyglobby";
import { errorMessage, MusterError, systemCode } from "@/server/core/errors";
import { normalizeFileText } from "@/server/core/text/text";
import { formatBytes, MAX_SCRIPT_BYTES } from "@/server/definitions/scripts/limits";
import { decodeText } from "@/server/platform/decode-text.mjs";

/** Room for a script of the greatest size, saved as UTF-16 or with CRLF. */
const MAX_FILE_BYTES = 4 * MAX_SCRIPT_BYTES;

/** How to search a whole project for definitions. */
export const PROJECT_WALK = {
  dot: true,
  caseSensitiveMatch: false,
  followSymbolicLinks: false,
  deep: 8,
  ignore: ["**/{node_modules,.git,.next,.venv,venv,target,worktrees}"],
};

/** The scripts or profiles in a folder, in a stable order. A missing folder has none. */
export async function listDefinitionFiles(folder: string, pattern: string): Promise<string[]> {
  const options = {
    cwd: folder,
    absolute: true,
    caseSensitiveMatch: false,
    deep: 4,
    ignore: ["**/node_modules"],
  };
  return (await glob(pattern, options)).sort();
}

/** Reads a script or a profile, or with `maxBytes` a larger file of text. */
export async function readDefinitionFile(
  file: string,
  { maxBytes }: { maxBytes?: number } = {},
): Promise<string> {
  const refuse = (error: unknown): never => {
    throw systemCode(error) === "ENOENT"
      ? new MusterError("not-found", `There is no file ${file}.`)
      : new MusterError("invalid-input", `${file} cannot be read: ${errorMessage(error)}`);
  };
  const stats = await fs.stat(file).catch(refuse);
  if (!stats.isFile()) throw new MusterError("invalid-input", `${file} is not a file.`);
  if (stats.size > (maxBytes ?? MAX_FILE_BYTES)) {
    throw new MusterError(
      "too-large",
      `${file} is ${formatBytes(stats.size)}, over the limit of ${formatBytes(maxBytes ?? MAX_SCRIPT_BYTES)}.`,
    );
  }
  return normalizeFileText(decodeText(await fs.readFile(file).catch(refuse)));
}
