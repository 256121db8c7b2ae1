"use client";

import type { LucideIcon } from "lucide-react";
import Link from "next/link";
import { DropdownMenu as Radix } from "radix-ui";
import type { ReactElement, ReactNode } from "react";
import { cn } from "./cn";

interface DropdownMenuProps {
  trigger: ReactElement;
  align?: "start" | "end";
  children: ReactNode;
}

export function DropdownMenu({ trigger, align = "end", children }: DropdownMenuProps): ReactNode {
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          align={align}
          sideOffset={4}
          collisionPadding={8}
          className="floating max-h-(--radix-dropdown-menu-content-available-height) max-w-80 min-w-52 overflow-y-auto p-1"
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface MenuItemProps {
  icon?: LucideIcon;
  href?: string;
  onSelect?: () => void;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, href, danger, children, ...item }: MenuItemProps): ReactNode {
  const content = (
    <>
      {Icon && <Icon />}
      {children}
    </>
  );
  return (
    <Radix.Item
      {...item}
      asChild={href !== undefined}
      className={cn("menu-row data-disabled:opacity-50", danger && "text-danger [&>svg]:text-danger!")}
    >
      {href === undefined ? (
        content
      ) : (
        <Link href={href} prefetch={false}>
          {content}
        </Link>
      )}
    </Radix.Item>
  );
}

export function MenuLabel({ children }: { children: ReactNode }): ReactNode {
  return <Radix.Label className="truncate px-2 py-1.5 text-xs text-fg-subtle">{children}</Radix.Label>;
}

export function MenuSeparator(): ReactNode {
  return <Radix.Separator className="-mx-1 my-1 h-px bg-line" />;
}
