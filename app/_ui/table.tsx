import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";

interface TableProps {
  label: string;
  /** A Th for each column. */
  head: ReactNode;
  className?: string;
  children: ReactNode;
}

/** Put it in a Card. On a phone, hide the lesser columns with `max-sm:hidden` on their Th and Td. */
export function Table({ label, head, className, children }: TableProps): ReactNode {
  return (
    <div role="group" aria-label={label} tabIndex={0} className="relative overflow-x-auto rounded-[inherit]">
      <table aria-label={label} className={cn("w-full text-left", className)}>
        <thead className="bg-subtle">
          <tr>{head}</tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

const CELL = "px-3 first:pl-4 last:pr-4";

interface Alignment {
  numeric?: boolean;
}

export function Th({ numeric, className, ...props }: ComponentProps<"th"> & Alignment): ReactNode {
  const look = "h-8 text-xs font-medium whitespace-nowrap text-fg-subtle";
  return <th scope="col" className={cn(CELL, look, numeric && "text-right", className)} {...props} />;
}

export function Td({ numeric, className, ...props }: ComponentProps<"td"> & Alignment): ReactNode {
  const figures = numeric && "text-right whitespace-nowrap tabular-nums";
  return <td className={cn(CELL, "h-10 py-1.5", figures, className)} {...props} />;
}

export function Tr({ className, ...props }: ComponentProps<"tr">): ReactNode {
  return <tr className={cn("relative border-t has-data-row:hover:bg-subtle", className)} {...props} />;
}

/**
 * The link that opens a row. It covers its nearest positioned ancestor, and j and k step through these.
 * Other controls in the row need `relative` to stay clickable.
 */
export function RowLink({ className, ...props }: ComponentProps<typeof Link>): ReactNode {
  const cover =
    "font-medium outline-none after:absolute after:inset-0 after:rounded-md after:-outline-offset-2 after:outline-accent focus-visible:after:outline-2 focus-visible:after:outline-solid";
  return <Link data-row prefetch={false} className={cn(cover, className)} {...props} />;
}
