import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { cn } from "@/app/_ui/cn";
import { Th } from "@/app/_ui/table";

const ROW_HEIGHT = 44;
const HEAD_HEIGHT = 32;

interface VirtualTableProps {
  label: string;
  head: ReactNode;
  rowCount: number;
  /** The cells of a row, and its look. Every row is as high as the others. */
  rowAt: (index: number) => { cells: ReactNode; className?: string };
  /** Kept in view when it changes. -1 for none. */
  selected?: number;
  minWidth?: number;
  className?: string;
}

/** A table that lays out only the rows in view. */
export function VirtualTable({
  label,
  head,
  rowCount,
  rowAt,
  selected = -1,
  minWidth,
  className,
}: VirtualTableProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- the React compiler is not in use
  const virtualizer = useVirtualizer({
    count: rowCount,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    paddingStart: HEAD_HEIGHT,
    scrollPaddingStart: HEAD_HEIGHT,
    // So that a page which the server renders has its first rows.
    initialRect: { width: 0, height: 20 * ROW_HEIGHT },
  });
  useEffect(() => {
    if (selected !== -1) virtualizer.scrollToIndex(selected);
  }, [virtualizer, selected]);
  const items = virtualizer.getVirtualItems();
  const spacer = (rows: number): ReactNode =>
    rows > 0 && <tr aria-hidden style={{ height: rows * ROW_HEIGHT }} />;
  return (
    <div
      ref={scroller}
      role="group"
      aria-label={label}
      tabIndex={0}
      className={cn("overflow-auto -outline-offset-2 [overflow-anchor:none]", className)}
    >
      <table
        aria-label={label}
        aria-rowcount={rowCount + 1}
        style={{ minWidth }}
        className="w-full table-fixed text-left"
      >
        <thead className="sticky top-0 z-10 bg-subtle">
          <tr aria-rowindex={1}>{head}</tr>
        </thead>
        <tbody>
          {spacer(items[0]?.index ?? 0)}
          {items.map(({ index }) => {
            const row = rowAt(index);
            return (
              <tr
                key={index}
                aria-rowindex={index + 2}
                style={{ height: ROW_HEIGHT }}
                className={cn("relative border-t", row.className)}
              >
                {row.cells}
              </tr>
            );
          })}
          {spacer(rowCount - 1 - (items.at(-1)?.index ?? -1))}
        </tbody>
      </table>
    </div>
  );
}

interface SortHeadProps {
  /** Null unless the table is sorted by this column. */
  order: "ascending" | "descending" | null;
  onSort: () => void;
  width?: number;
  className?: string;
  children: string;
}

export function SortHead({ order, onSort, width, className, children }: SortHeadProps): ReactNode {
  const Arrow = order === "ascending" ? ArrowUp : ArrowDown;
  return (
    <Th aria-sort={order ?? undefined} style={{ width }} className={className}>
      <button
        type="button"
        onClick={onSort}
        className={cn("flex h-full max-w-full items-center gap-1 hover:text-fg", order && "text-fg")}
      >
        <span className="truncate">{children || "(no name)"}</span>
        {order && <Arrow className="size-3 shrink-0" />}
      </button>
    </Th>
  );
}
