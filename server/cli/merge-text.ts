import { describeMerge, leftOut, OUTCOME_WORDS } from "@/server/core/merges/merge-text";
import type { MergePlan, MergeView } from "@/server/core/merges/merge-view";
import type { ChangedFile, Cleaning, ChangeList } from "@/server/core/runs/change-view";
import { describeStatus } from "@/server/core/runs/run-status";
import { formatUsd } from "@/server/core/text/format";
import { count, truncate } from "@/server/core/text/text";
import { paint, plain, table } from "./output";

const QUOTED_CHECKS = 3;

type Row = string[] | false;

const rowsText = (rows: Row[]): string =>
  table(
    rows.filter((row) => row !== false),
    "  ",
  );

export function mergeText(view: MergeView): string {
  const { id, reason, branch, pushedTo, check, checks, caps } = view;
  const next = view.isGitUrl ? `muster push ${id} <branch>, or muster patch ${id}` : `muster adopt ${id}`;
  const rows: Row[] = [
    ...leftOut(view).map(({ label, outcome, note }) => [
      outcome ? OUTCOME_WORDS[outcome] : "",
      truncate(note ? `${label}: ${note}` : label, 400),
    ]),
    branch !== null && ["Branch", branch],
    pushedTo !== null && ["Pushed", `to ${pushedTo} at the origin`],
    check !== null && checks.length > 0 && ["Check", `${check} ran ${count(checks.length, "time")}`],
    caps.spentUsd > 0 && ["Cost", formatUsd(caps.spentUsd)],
    view.missingWorker !== null && ["Waiting", view.missingWorker],
    branch !== null && ["Next", next],
    ["Page", view.url],
  ];
  const heading = `${paint("bold", `Merge of ${plain(view.workflow)}`)} ${describeStatus(view.status)}  ${id}`;
  const outputs = [{ label: "the base", output: view.baseOutput }, ...view.changes]
    .flatMap(({ label, output }) =>
      output ? plain(`\nThe check's output ends, with ${label}:\n${output}`) : [],
    )
    .slice(0, QUOTED_CHECKS);
  return [heading, plain(reason ?? describeMerge(view)), rowsText(rows), ...outputs].join("\n");
}

export function mergePlanText(view: MergeView, plan: MergePlan): string {
  const { resolver, maxCostUsd, blocker } = plan;
  const rows: Row[] = [
    ["Onto", view.base.slice(0, 10)],
    view.check !== null && ["Check", view.check],
    resolver !== null && ["Resolver", `${resolver.model ?? plan.runtime}, with ${resolver.access} access`],
    resolver !== null && ["Cost cap", maxCostUsd === null ? "none" : formatUsd(maxCostUsd)],
    (view.check !== null || resolver !== null) && ["Sandbox", plan.sandbox],
    ...plan.warnings.map((warning) => ["Warning", warning]),
    blocker !== null && ["Blocked", blocker],
  ];
  const heading = paint("bold", `Merge of ${plain(view.workflow)}`, process.stderr);
  return [heading, plain(describeMerge(view)), rowsText(rows)].join("\n");
}

export function changesText({ changes, obstacle }: ChangeList, merges: MergeView[]): string {
  if (changes.length === 0) return "This run left no branch.";
  const lines = (files: ChangedFile[], side: "added" | "removed"): number =>
    files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
  const rows = changes.map(({ label, branch, files, isGone, isUnfinished }) => [
    truncate(label, 60),
    String(files.length),
    `+${lines(files, "added")} -${lines(files, "removed")}`,
    `${branch}${isGone ? " (deleted)" : isUnfinished ? " (unfinished)" : ""}`,
  ]);
  const mergeRows = merges.map(({ id, status, branch }) => [id, describeStatus(status), branch ?? ""]);
  return [
    table([["CHANGE", "FILES", "LINES", "BRANCH"], ...rows]),
    merges.length > 0 && table([["MERGE", "STATUS", "BRANCH"], ...mergeRows]),
    obstacle && plain(obstacle),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** `verb` is "Deleted", or "To delete" before anyone has agreed. */
export function cleaningText({ branches, kept }: Cleaning, verb: string): string {
  const rows = [
    ...branches.map(({ branch, commit }) => [verb, `${branch} (${commit.slice(0, 10)})`]),
    ...kept.map(({ branch, reason }) => ["Kept", `${branch}: ${reason}`]),
  ];
  return rows.length === 0 ? "This run has no branches left." : table(rows);
}
