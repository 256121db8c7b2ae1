import { MusterError } from "@/server/core/errors";
import { kindOf } from "@/server/core/work/work-kind";
import type { RunFormat } from "@/server/findings/export-run";
import { measurementMarkdown } from "@/server/measurements/measurement-markdown";
import { plain, printAnswer } from "./output";
import type { Session } from "./session";

export interface FormatFlags {
  format?: RunFormat;
  table?: string;
}

/** SARIF is one JSON document already. With --json, the other formats come as `text`. */
export async function showFormatted(
  session: Session,
  id: string,
  { format = "csv", table }: FormatFlags,
): Promise<void> {
  if (table !== undefined && format !== "csv")
    throw new MusterError("invalid-input", "--table needs --format csv.");
  const text = await write(session, id, format, table);
  const value: unknown = format === "sarif" ? JSON.parse(text) : { id, format, text };
  printAnswer(value, () => (process.stdout.isTTY ? plain(text) : text).replace(/\n$/, ""));
}

async function write({ api }: Session, id: string, format: RunFormat, table?: string): Promise<string> {
  const kind = kindOf(id) ?? "run";
  if (kind === "run") return api.findings.export({ id, format, table });
  if (kind === "measurement" && format === "csv") return api.measurements.csv({ id });
  if (kind === "measurement" && format === "markdown")
    return measurementMarkdown(await api.measurements.get({ id }));
  throw new MusterError("invalid-input", `This ${kind} cannot be written as ${format}. Read it with --json.`);
}
