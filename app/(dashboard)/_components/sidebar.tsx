import { Search } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Kbd } from "@/app/_ui/kbd";
import { type NavEntry, projectPages, TEAM_PAGES } from "./navigation";
import { ProjectSwitcher } from "./project-switcher";
import { SessionList } from "./session-list";
import { ThemeMenu } from "./theme-menu";
import { UserMenu } from "./user-menu";

export function Sidebar({ onSearch, onHelp }: { onSearch: () => void; onHelp: () => void }): ReactNode {
  const { currentProject } = useWorkspace();
  return (
    <div className="flex h-full flex-col gap-2 p-2">
      <ProjectSwitcher />
      <button
        type="button"
        className="flex h-8 shrink-0 items-center gap-2.5 rounded-md border bg-surface pr-1.5 pl-2.5 text-fg-subtle shadow-card hover:text-fg max-md:hidden"
        onClick={onSearch}
      >
        <Search className="size-4" />
        <span className="flex-1 text-left">Jump to…</span>
        <Kbd>⌘K</Kbd>
      </button>
      <nav aria-label="Main" className="-m-1 flex-1 space-y-4 overflow-y-auto p-1 pt-2">
        {currentProject && <NavGroup entries={projectPages(currentProject)} />}
        <NavGroup title="Team" entries={TEAM_PAGES} />
        {currentProject && <SessionList project={currentProject} />}
      </nav>
      <div className="flex items-center gap-1">
        <UserMenu onHelp={onHelp} />
        <ThemeMenu />
      </div>
    </div>
  );
}

function NavGroup({ title, entries }: { title?: string; entries: NavEntry[] }): ReactNode {
  const pathname = usePathname();
  return (
    <div className="space-y-px">
      {title && <p className="px-2.5 pb-1 text-xs font-medium text-fg-subtle">{title}</p>}
      {entries.map(({ label, href, icon: Icon, matches, count }) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          aria-current={(matches?.test(pathname) ?? pathname.startsWith(href)) ? "page" : undefined}
          className="flex h-8 items-center gap-2.5 rounded-md px-2.5 font-medium text-fg-muted hover:bg-muted aria-[current]:bg-muted aria-[current]:text-fg max-md:h-10"
        >
          <Icon className="size-4" strokeWidth={1.75} />
          <span className="flex-1">{label}</span>
          {count ? (
            <span className="rounded bg-accent-soft px-1.5 text-xs text-accent tabular-nums">{count}</span>
          ) : null}
        </Link>
      ))}
    </div>
  );
}
