"use client";

import { Menu, Search } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useState } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { DialogBackdrop } from "@/app/_ui/dialog";
import { useHotkeys, useRowNavigation } from "@/app/_ui/use-hotkeys";
import { useIsHydrated } from "@/app/_ui/use-is-hydrated";
import { CommandPalette } from "./command-palette";
import { ShortcutHelp } from "./shortcut-help";
import { Sidebar } from "./sidebar";

type Overlay = "drawer" | "palette" | "help";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const { currentProject, isDisconnected } = useWorkspace();
  const [overlay, setOverlay] = useState<Overlay | null>(null);
  const controls = (name: Overlay): { open: boolean; onOpenChange: (open: boolean) => void } => ({
    open: overlay === name,
    onOpenChange: (open) => setOverlay(open ? name : null),
  });
  useRowNavigation();
  useHotkeys({
    "mod+k": () => setOverlay(overlay === "palette" ? null : "palette"),
    "?": () => setOverlay("help"),
    "/": () => {
      const search = document.querySelector<HTMLElement>("main input[type=search]");
      if (search) search.focus();
      else setOverlay("palette");
    },
  });
  const sidebar = <Sidebar onSearch={() => setOverlay("palette")} onHelp={() => setOverlay("help")} />;

  return (
    <div className="flex h-dvh max-md:flex-col" data-interactive={useIsHydrated() || undefined}>
      <a href="#main" className="floating fixed top-2 left-2 px-3 py-2 not-focus:sr-only">
        Skip to the page
      </a>
      <aside aria-label="Sidebar" className="w-58 shrink-0 border-r bg-subtle max-md:hidden">
        {sidebar}
      </aside>
      <header className="flex h-12 shrink-0 items-center gap-1 border-b bg-subtle px-1.5 md:hidden">
        <Dialog.Root {...controls("drawer")}>
          <Dialog.Trigger asChild>
            <Button variant="ghost" icon={Menu} aria-label="Open the menu" />
          </Dialog.Trigger>
          <Dialog.Portal>
            <DialogBackdrop />
            <Dialog.Content
              aria-describedby={undefined}
              className="fixed inset-y-0 left-0 z-50 w-72 animate-slide-in border-r bg-subtle outline-none"
              onClick={({ target }) => target instanceof Element && target.closest("a") && setOverlay(null)}
            >
              <Dialog.Title className="sr-only">Menu</Dialog.Title>
              {sidebar}
            </Dialog.Content>
          </Dialog.Portal>
        </Dialog.Root>
        <span className="flex-1 truncate text-base font-semibold">{currentProject?.name ?? "Muster"}</span>
        <Button variant="ghost" icon={Search} aria-label="Jump to" onClick={() => setOverlay("palette")} />
      </header>
      <main
        id="main"
        tabIndex={0}
        className="relative min-h-0 min-w-0 flex-1 scroll-pb-20 overflow-y-auto outline-none"
      >
        {children}
      </main>
      {isDisconnected && (
        <Callout tone="warning" className="fixed inset-x-3 bottom-3 z-40 mx-auto w-fit shadow-overlay">
          The server is not answering. This page catches up when it is back.
        </Callout>
      )}
      <CommandPalette {...controls("palette")} />
      <ShortcutHelp {...controls("help")} />
    </div>
  );
}
