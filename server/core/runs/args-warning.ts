import { errorMessage } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";

/** Prose can start with a bracket too, as in "[urgent] fix the build". */
const LOOKS_LIKE_JSON = /^(\{|\[\s*["'“‘{[]|\[[^]*\]$|\[[^\]]*$)/;

/** Text that does not parse reaches a script as it is, which is a surprise when it was meant as JSON. */
export function argsWarning(args: Json | undefined): string | null {
  if (typeof args !== "string" || !LOOKS_LIKE_JSON.test(args.trim())) return null;
  try {
    JSON.parse(args.trim());
    return null;
  } catch (error) {
    const cause = truncate(errorMessage(error), 200);
    return `The args look like JSON but do not parse, so the script gets them as plain text. ${cause}`;
  }
}
