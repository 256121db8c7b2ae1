"use client";

import Link from "next/link";
import { usePathname } from "next/navigation";
import { Tabs as Radix } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";

const LIST = "flex shrink-0 gap-5 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]";
const TAB =
  "flex h-9 shrink-0 items-center gap-1.5 border-b-2 border-transparent font-medium text-fg-muted -outline-offset-2 hover:text-fg data-[state=active]:border-fg data-[state=active]:text-fg";

interface TabsProps<Value extends string> {
  label: string;
  tabs: readonly { value: Value; label: ReactNode; count?: number }[];
  /** Keep it in the address, with nuqs. */
  value: Value;
  onValueChange: (value: Value) => void;
  className?: string;
  listClassName?: string;
  /** A TabPanel for each tab. */
  children: ReactNode;
}

export function Tabs<Value extends string>(props: TabsProps<Value>): ReactNode {
  const { label, tabs, onValueChange, listClassName, children, ...root } = props;
  return (
    <Radix.Root {...root} onValueChange={(value) => onValueChange(value as Value)}>
      <Radix.List aria-label={label} className={cn(LIST, listClassName)}>
        {tabs.map((tab) => (
          <Radix.Trigger key={tab.value} value={tab.value} className={TAB}>
            {tab.label}
            {tab.count !== undefined && (
              <span className="rounded bg-muted px-1 text-xs text-fg-muted tabular-nums">{tab.count}</span>
            )}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {children}
    </Radix.Root>
  );
}

export function TabPanel(props: ComponentProps<typeof Radix.Content>): ReactNode {
  return <Radix.Content {...props} />;
}

/** On a phone the later tabs start out of sight. */
function scrollIntoView(tab: HTMLElement | null): void {
  tab?.scrollIntoView({ block: "nearest", inline: "center" });
}

/** Tabs that are pages. */
export function LinkTabs(props: {
  label: string;
  tabs: readonly { href: string; label: string }[];
}): ReactNode {
  const pathname = usePathname();
  return (
    <nav aria-label={props.label} className={LIST}>
      {props.tabs.map(({ href, label }) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          className={TAB}
          {...(pathname === href && { "aria-current": "page", "data-state": "active", ref: scrollIntoView })}
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
