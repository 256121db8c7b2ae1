import {
  byPlace,
  bySeverity,
  FINDING_STATES,
  type Finding,
  type FindingState,
  isOpen,
  placeOf,
} from "@/server/core/findings/finding";
import { rankOf, type Severity } from "@/server/core/findings/severity";

export const SORTS = ["severity", "title", "file", "state"] as const;
export type Sort = (typeof SORTS)[number];
export const GROUPS = ["none", "file", "severity"] as const;

export interface Arrangement {
  search: string;
  state: FindingState | "all" | "unresolved";
  severity: Severity;
  group: (typeof GROUPS)[number];
  sort: Sort;
  reverse: boolean;
}

export type Row = { heading: string; size: number } | { finding: Finding };

const collator = new Intl.Collator("en", { numeric: true });

const ORDERS: Record<Sort, (first: Finding, second: Finding) => number> = {
  severity: (first, second) => Number(isOpen(second)) - Number(isOpen(first)) || bySeverity(first, second),
  title: (first, second) => collator.compare(first.title, second.title),
  file: byPlace,
  state: (first, second) => FINDING_STATES.indexOf(first.state) - FINDING_STATES.indexOf(second.state),
};

/** The rows of the table: the findings that match, in order, each group under its heading. */
export function arrange(
  findings: Finding[],
  { search, state, severity, group, sort, reverse }: Arrangement,
): Row[] {
  const part = search.trim().toLowerCase();
  const hasState = (finding: Finding): boolean =>
    state === "unresolved" ? isOpen(finding) : state === "all" || finding.state === state;
  const hasText = (finding: Finding): boolean =>
    [finding.title, placeOf(finding), finding.description, finding.category, finding.agent?.label].some(
      (text) => text?.toLowerCase().includes(part),
    );
  const shown = findings
    .filter(
      (finding) => hasState(finding) && rankOf(finding.severity) >= rankOf(severity) && hasText(finding),
    )
    .sort((first, second) => (reverse ? -1 : 1) * ORDERS[sort](first, second));
  if (group === "none") return shown.map((finding) => ({ finding }));

  const headingOf = (finding: Finding): string =>
    group === "file" ? finding.file : (finding.severity ?? "unrated");
  const groups = new Map(
    shown.toSorted(group === "file" ? byPlace : bySeverity).map((each) => [headingOf(each), [] as Row[]]),
  );
  for (const finding of shown) groups.get(headingOf(finding))?.push({ finding });
  return [...groups].flatMap(([heading, rows]) => [{ heading, size: rows.length }, ...rows]);
}
