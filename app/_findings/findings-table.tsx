import { CircleCheck, SearchX, X } from "lucide-react";
import { type ReactNode, useDeferredValue, useMemo } from "react";
import { TabCard, TabSearch } from "@/app/_runs/tab-card";
import { Button } from "@/app/_ui/button";
import { cn } from "@/app/_ui/cn";
import { EmptyState } from "@/app/_ui/empty-state";
import { Select } from "@/app/_ui/select";
import { Td } from "@/app/_ui/table";
import { FINDING_STATES, type Finding, isOpen, placeOf, STATE_WORDS } from "@/server/core/findings/finding";
import { SEVERITIES } from "@/server/core/findings/severity";
import { count } from "@/server/core/text/text";
import { arrange, GROUPS, type Row, type Sort } from "./arrange";
import { SeverityBadge, StateLabel } from "./finding-badges";
import { useFindingsParams } from "./use-findings-params";
import { SortHead, VirtualTable } from "./virtual-table";

const SEVERITY_OPTIONS = SEVERITIES.map((value) => ({
  value,
  label: value === "info" ? "Any severity" : value === "critical" ? "Only critical" : `At least ${value}`,
}));
const GROUP_OPTIONS = GROUPS.map((value) => ({
  value,
  label: value === "none" ? "No groups" : `By ${value}`,
}));
const WIDE_ONLY = "@max-2xl:hidden";

interface FindingsTableProps {
  findings: Finding[];
  /** Further tools, at the end of the strip. */
  tools?: ReactNode;
  /** What the open finding shows. */
  detailOf: (finding: Finding) => ReactNode;
}

export function FindingsTable({ findings, tools, detailOf }: FindingsTableProps): ReactNode {
  const [params, setParams] = useFindingsParams();
  const { state, severity, group, sort, reverse } = params;
  const search = useDeferredValue(params.search);
  const rows = useMemo(
    () => arrange(findings, { search, state, severity, group, sort, reverse }),
    [findings, search, state, severity, group, sort, reverse],
  );
  const shown = rows.filter((row) => "finding" in row).length;
  const selected = findings.find(({ id }) => id === params.finding);
  const select = (finding: Finding | undefined): void => void setParams({ finding: finding?.id ?? null });

  const sortHead = (column: Sort, title: string, className?: string): ReactNode => (
    <SortHead
      order={sort !== column ? null : (column === "severity") === reverse ? "ascending" : "descending"}
      onSort={() => void setParams({ sort: column, reverse: sort === column && !reverse })}
      className={className}
    >
      {title}
    </SortHead>
  );
  const rowAt = (index: number): { cells: ReactNode; className: string } => {
    const row = rows[index] as Row;
    if (!("finding" in row)) return { cells: <HeadingCells {...row} />, className: "bg-subtle" };
    const cells = <FindingCells finding={row.finding} onSelect={() => select(row.finding)} />;
    return { cells, className: row.finding === selected ? "bg-accent-soft" : "hover:bg-subtle" };
  };

  return (
    <TabCard tools={<Filters findings={findings} shown={shown} tools={tools} />}>
      <div className="flex min-h-0 flex-1">
        <div className={cn("@container flex min-w-0 flex-1 flex-col", selected && "max-lg:hidden")}>
          {rows.length === 0 ? (
            <NoRows hasFindings={findings.length > 0} />
          ) : (
            <VirtualTable
              key={[search, state, severity, group].join()}
              label="Findings"
              className="min-h-0 flex-1"
              rowCount={rows.length}
              rowAt={rowAt}
              selected={selected ? rows.findIndex((row) => "finding" in row && row.finding === selected) : -1}
              head={
                <>
                  {sortHead("severity", "Severity", "w-23")}
                  {sortHead("title", "Finding")}
                  {sortHead("file", "Where", cn("w-[30%]", WIDE_ONLY))}
                  {sortHead("state", "State", "w-26")}
                </>
              }
            />
          )}
        </div>
        {selected && (
          <section
            key={selected.id}
            aria-label="The open finding"
            tabIndex={0}
            className="relative min-w-0 overflow-y-auto p-4 -outline-offset-2 max-lg:flex-1 lg:w-[44%] lg:border-l"
          >
            <Button
              variant="ghost"
              size="sm"
              icon={X}
              aria-label="Close the finding"
              className="absolute top-3 right-2"
              onClick={() => select(undefined)}
            />
            {detailOf(selected)}
          </section>
        )}
      </div>
    </TabCard>
  );
}

function Filters({
  findings,
  shown,
  tools,
}: {
  findings: Finding[];
  shown: number;
  tools: ReactNode;
}): ReactNode {
  const [{ state, severity, group }, setParams] = useFindingsParams();
  const states = useMemo(() => {
    const option = <Value extends string>(
      value: Value,
      label: string,
      has: (finding: Finding) => boolean,
    ) => ({
      value,
      label: `${label} (${findings.filter(has).length.toLocaleString("en-US")})`,
    });
    return [
      option("all", "All", () => true),
      option("unresolved", "Unresolved", isOpen),
      ...FINDING_STATES.map((value) => option(value, STATE_WORDS[value], (each) => each.state === value)),
    ];
  }, [findings]);
  const look = "w-auto! [&>select]:h-7! [&>select]:shadow-none!";
  return (
    <div className="flex min-w-0 flex-1 flex-wrap items-center gap-2 py-1">
      <TabSearch label="Search the findings" />
      <Select
        aria-label="State"
        className={look}
        value={state}
        options={states}
        onValueChange={(value) => void setParams({ state: value })}
      />
      <Select
        aria-label="Severity"
        className={look}
        value={severity}
        options={SEVERITY_OPTIONS}
        onValueChange={(value) => void setParams({ severity: value })}
      />
      <Select
        aria-label="Groups"
        className={look}
        value={group}
        options={GROUP_OPTIONS}
        onValueChange={(value) => void setParams({ group: value })}
      />
      <p role="status" className="flex-1 text-xs whitespace-nowrap text-fg-subtle tabular-nums">
        {shown < findings.length && `${shown.toLocaleString("en-US")} shown`}
      </p>
      {tools}
    </div>
  );
}

function FindingCells({ finding, onSelect }: { finding: Finding; onSelect: () => void }): ReactNode {
  const place = placeOf(finding);
  return (
    <>
      <Td className="py-0!">
        <SeverityBadge severity={finding.severity} />
      </Td>
      <Td className="py-0!">
        <button
          type="button"
          data-row
          onClick={onSelect}
          className={cn(
            "block w-full scroll-mt-12 truncate text-left outline-none after:absolute after:inset-0 after:-outline-offset-2 after:outline-accent focus-visible:after:outline-2 focus-visible:after:outline-solid",
            !isOpen(finding) && "text-fg-muted",
          )}
        >
          {finding.title}
        </button>
        <p className="truncate font-mono text-xs text-fg-muted @2xl:hidden">{place}</p>
      </Td>
      <Td className={cn("truncate py-0! font-mono text-xs text-fg-muted", WIDE_ONLY)}>{place}</Td>
      <Td className="py-0!">
        <StateLabel state={finding.state} />
      </Td>
    </>
  );
}

function HeadingCells({ heading, size }: { heading: string; size: number }): ReactNode {
  return (
    <>
      <th scope="rowgroup" colSpan={2} className="truncate pl-4 font-medium">
        {heading}
      </th>
      <Td className={WIDE_ONLY} />
      <Td className="py-0! text-xs whitespace-nowrap text-fg-muted tabular-nums">{count(size, "finding")}</Td>
    </>
  );
}

function NoRows({ hasFindings }: { hasFindings: boolean }): ReactNode {
  const [, setParams] = useFindingsParams();
  if (!hasFindings) return <EmptyState icon={CircleCheck} title="No findings" />;
  const clear = (
    <Button onClick={() => void setParams({ search: null, state: null, severity: null })}>
      Clear filters
    </Button>
  );
  return <EmptyState icon={SearchX} title="No findings match" action={clear} />;
}
