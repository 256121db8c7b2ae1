import type { Finding } from "@/server/core/findings/finding";
import { truncate } from "@/server/core/text/text";
import { readRunFindings } from "@/server/findings/read-findings";
import type { Platform } from "@/server/platform/platform";
import type { Masker } from "./mask";

const MAX_FINDINGS = 5000;
const TEXT_LENGTH = 2000;

/** The worst findings, masked. Their code, their other fields and who dismissed them stay private. */
export async function readSharedFindings(platform: Platform, id: string, mask: Masker): Promise<Finding[]> {
  const text = (given: string): string => truncate(mask.text(given), TEXT_LENGTH);
  const findings = (await readRunFindings(platform, { id }))?.findings ?? [];
  return findings.slice(0, MAX_FINDINGS).map((finding, index) => {
    const { state, severity, line, endLine, file, title, description, fix, category } = finding;
    return {
      ...{ id: String(index + 1), state, severity, line, endLine, file: text(file), title: text(title) },
      ...{
        description: description && text(description),
        fix: fix && text(fix),
        category: category && text(category),
      },
      ...{ other: [], agent: null, dismissal: null },
    };
  });
}
