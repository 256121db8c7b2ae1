import path from "node:path";
import type { Finding, FindingsView } from "@/server/core/findings/finding";
import type { Severity } from "@/server/core/findings/severity";
import type { RunSummary } from "@/server/core/runs/run-view";
import { truncate } from "@/server/core/text/text";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const MAX_RULE_LENGTH = 200;

const LEVELS: Record<Severity, string> = {
  info: "note",
  low: "note",
  medium: "warning",
  high: "error",
  critical: "error",
};

/** Fixed findings are left out, since a reader such as GitHub's code scanning takes every result for an alert. */
export function findingsSarif(run: RunSummary, view: FindingsView | null): string {
  const findings = view?.findings.filter(({ state }) => state !== "fixed") ?? [];
  const ruleOf = ({ category }: Finding): string => truncate(category ?? run.workflow, MAX_RULE_LENGTH);
  const rules = [...new Set(findings.map(ruleOf))].map((id) => ({ id, shortDescription: { text: id } }));
  const isCompared = (view?.previousRunId ?? null) !== null;
  const results = findings.map((finding) => ({
    ruleId: ruleOf(finding),
    level: LEVELS[finding.severity ?? "info"],
    message: { text: messageOf(finding) },
    locations: [{ physicalLocation: locationOf(finding, view?.folder ?? "") }],
    partialFingerprints: { "musterFinding/v1": finding.id },
    baselineState: isCompared ? (finding.state === "new" ? "new" : "unchanged") : undefined,
    suppressions: finding.dismissal
      ? [{ kind: "external", status: "accepted", justification: finding.dismissal.reason }]
      : [],
    properties: { severity: finding.severity, agent: finding.agent?.label },
  }));
  const analysis = {
    tool: { driver: { name: "Muster", rules } },
    automationDetails: { id: `${run.workflow.replaceAll("/", "-")}/${run.id}` },
    invocations: [{ executionSuccessful: run.status === "completed" }],
    results,
  };
  return `${JSON.stringify({ $schema: SCHEMA, version: "2.1.0", runs: [analysis] }, null, 2)}\n`;
}

/** In a message's plain text, SARIF still reads [text](target) as a link. */
function messageOf({ title, description, fix }: Finding): string {
  const text = [title, description, fix && `Fix: ${fix}`].filter(Boolean).join("\n\n");
  return text.replace(/\[([^[\]]*)\](?=\()/g, "\\[$1\\]");
}

function locationOf({ file, line, endLine }: Finding, folder: string): object {
  const uri = encodePath(pathInRepository(folder, file));
  return {
    artifactLocation: file.startsWith("/") ? { uri: `file://${uri}` } : { uri, uriBaseId: "%SRCROOT%" },
    region: line === null ? undefined : { startLine: line, endLine: endLine ?? undefined },
  };
}

/** A finding names its file from the project's folder, and a code host from the repository's root. */
export function pathInRepository(folder: string, file: string): string {
  return folder === "" || file.startsWith("/") ? file : path.posix.join(folder, file);
}

/** Brackets are encoded too, so that the path can stand in a Markdown link. */
export function encodePath(file: string): string {
  return encodeURIComponent(file.toWellFormed())
    .replaceAll("%2F", "/")
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");
}
