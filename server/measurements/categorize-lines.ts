import { type Categorized, categorizeFailure } from "@/server/core/categories/categorize";
import { CATEGORY_GUIDES } from "@/server/core/categories/category";
import { MusterError } from "@/server/core/errors";
import { isRecord, parseJson } from "@/server/core/json";
import { normalizeFileText } from "@/server/core/text/text";
import { decodeText } from "@/server/platform/decode-text.mjs";
import { searchSafely } from "@/server/platform/safe-pattern";
import { readProjectRules } from "./custom-rules";

const MAX_INPUT_MB = 256;

/** Categorizes JSON Lines of `{"message"}` by the rules of the project in `directory`, then the built-in ones. */
export async function categorizeLines(
  input: AsyncIterable<Buffer>,
  directory: string,
): Promise<(Categorized & { strategy: string })[]> {
  const custom = { rules: await readProjectRules(directory), search: searchSafely };
  return readMessages(normalizeFileText(decodeText(await readAll(input)))).map((message) => {
    const found = categorizeFailure({ message }, custom);
    return { ...found, strategy: CATEGORY_GUIDES[found.category].strategy };
  });
}

async function readAll(input: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_INPUT_MB * 1024 * 1024)
      throw new MusterError("too-large", `The input is over ${MAX_INPUT_MB} MB. Send it in parts.`);
  }
  return Buffer.concat(chunks);
}

function readMessages(text: string): string[] {
  return text.split("\n").flatMap((line, offset) => {
    if (line.trim() === "") return [];
    const value = parseJson(line.trim());
    if (isRecord(value) && typeof value.message === "string") return [value.message];
    const problem = value === undefined ? "is not JSON" : 'has no "message" text';
    throw new MusterError(
      "invalid-input",
      `Line ${offset + 1} ${problem}. Give one object on each line, such as {"message": "401 Unauthorized"}.`,
      offset + 1,
    );
  });
}
