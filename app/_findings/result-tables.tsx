import { useMutation, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { saveFile } from "@/app/_client/save-file";
import { useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { ExcerptView } from "@/app/_runs/excerpt-view";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { Fact, Facts } from "@/app/_ui/facts";
import { LongText } from "@/app/_ui/long-text";
import { QueryState } from "@/app/_ui/query-state";
import { Td } from "@/app/_ui/table";
import { type Cell, type ResultTable, withoutTables } from "@/server/core/findings/result-tables";
import type { Json } from "@/server/core/json";
import { count, truncate } from "@/server/core/text/text";
import { SortHead, VirtualTable } from "./virtual-table";

const WIDTHS = { perCharacter: 7.5, padding: 44, most: 360 };
const SAMPLED_ROWS = 50;
const CELL_LENGTH = 200;
const collator = new Intl.Collator("en", { numeric: true });

interface ResultWithTablesProps {
  runId: string;
  excerpt: { value: Json; fullLength: number | null };
}

/** A run's result, with a table for each of its arrays of objects. */
export function ResultWithTables({ runId, excerpt }: ResultWithTablesProps): ReactNode {
  const query = useQuery(
    useTRPC().findings.tables.queryOptions({ id: runId }, { gcTime: 0, structuralSharing: false }),
  );
  return (
    <QueryState query={query}>
      {(tables) => {
        const isWhole = excerpt.fullLength === null;
        const value = isWhole
          ? withoutTables(
              excerpt.value,
              tables.map(({ path }) => path),
            )
          : excerpt.value;
        const rest = value !== undefined && <ExcerptView excerpt={{ ...excerpt, value }} />;
        return (
          <>
            {isWhole && rest}
            {tables.map((table, index) => (
              <PlainTable key={index} runId={runId} table={table} />
            ))}
            {!isWhole && rest}
          </>
        );
      }}
    </QueryState>
  );
}

function PlainTable({
  runId,
  table: { name, columns, rows },
}: {
  runId: string;
  table: ResultTable;
}): ReactNode {
  const api = useTRPCClient();
  const [sort, setSort] = useState<{ column: number; sign: number } | null>(null);
  const [opened, setOpened] = useState<Cell[] | null>(null);
  const sorted = useMemo(
    () => (sort ? rows.toSorted((a, b) => sort.sign * compareCells(a[sort.column], b[sort.column])) : rows),
    [rows, sort],
  );
  const download = useMutation({
    mutationFn: async () =>
      saveFile(
        `${runId}-${name}.csv`,
        await api.findings.export.query({ id: runId, format: "csv", table: name }),
      ),
    meta: { changesNothing: true },
  });
  const widths = columns.map((title, column) => {
    const lengths = rows.slice(0, SAMPLED_ROWS).map((row) => String(row[column] ?? "").length);
    return Math.min(WIDTHS.most, Math.max(title.length, ...lengths) * WIDTHS.perCharacter + WIDTHS.padding);
  });
  const head = columns.map((title, column) => {
    const sign = sort?.column === column ? sort.sign : 0;
    const order = sign === 0 ? null : sign > 0 ? "ascending" : "descending";
    return (
      <SortHead
        key={title}
        width={widths[column]}
        order={order}
        onSort={() => setSort({ column, sign: -sign || 1 })}
      >
        {title}
      </SortHead>
    );
  });
  const cellsOf = (row: Cell[], index: number): ReactNode =>
    row.map((cell, column) => (
      <Td key={column} className="truncate py-0!">
        {truncate(String(cell ?? ""), CELL_LENGTH)}
        {column === 0 && (
          <button
            type="button"
            aria-label={`Open row ${index + 1}`}
            className="absolute inset-0 -outline-offset-2"
            onClick={() => setOpened(row)}
          />
        )}
      </Td>
    ));
  return (
    <Card className="overflow-hidden">
      <div className="flex items-center gap-2 border-b py-1.5 pr-2 pl-4">
        <h2 className="one-line font-medium">{name}</h2>
        <p className="flex-1 text-xs whitespace-nowrap text-fg-subtle">{count(rows.length, "row")}</p>
        <Button
          size="sm"
          icon={Download}
          aria-label={`CSV of ${name}`}
          pending={download.isPending}
          onClick={() => download.mutate()}
        >
          CSV
        </Button>
      </div>
      <VirtualTable
        label={`Table of ${name}`}
        className="max-h-96"
        minWidth={widths.reduce((sum, width) => sum + width, 0)}
        head={head}
        rowCount={sorted.length}
        rowAt={(index) => ({ cells: cellsOf(sorted[index] ?? [], index), className: "hover:bg-subtle" })}
      />
      <Dialog
        title={`A row of ${name}`}
        className="max-w-2xl!"
        open={opened !== null}
        onOpenChange={() => setOpened(null)}
      >
        <Facts>
          {columns.map((title, column) => (
            <Fact key={title} label={truncate(title, 30)}>
              <LongText text={String(opened?.[column] ?? "")} />
            </Fact>
          ))}
        </Facts>
      </Dialog>
    </Card>
  );
}

function compareCells(first: Cell | undefined, second: Cell | undefined): number {
  if (typeof first === "number" && typeof second === "number") return first - second;
  return collator.compare(String(first ?? ""), String(second ?? ""));
}
