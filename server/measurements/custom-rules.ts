import path from "node:path";
import type { CustomRule } from "@/server/core/categories/category";
import { isMusterError, MusterError } from "@/server/core/errors";
import { lostCharacterWarnings } from "@/server/core/text/lost-characters";
import { entryAt } from "@/server/platform/paths";
import { readCustomRules } from "@/server/definitions/workflow-md/read-category-notes";
import { readDefinitionFile } from "@/server/definitions/workflows/definition-files";

const RULES_FILE = path.join(".workflow-optimizer", "rules.md");

/** The category rules that hold for all of a project's workflows. */
export async function readProjectRules(directory: string): Promise<CustomRule[]> {
  const file = path.join(directory, RULES_FILE);
  if (!(await entryAt(file))) return [];
  try {
    const text = await readDefinitionFile(file);
    // A rule with a lost character would never match, and nothing would show it.
    const [loss] = lostCharacterWarnings(text);
    if (loss) throw new MusterError("invalid-input", loss);
    return readCustomRules(text);
  } catch (error) {
    throw isMusterError(error) ? new MusterError(error.code, `${RULES_FILE}: ${error.message}`) : error;
  }
}
