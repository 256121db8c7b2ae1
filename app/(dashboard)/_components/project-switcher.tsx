import { Check, ChevronsUpDown, FolderGit2 } from "lucide-react";
import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Avatar } from "@/app/_ui/avatar";
import { DropdownMenu, MenuItem, MenuSeparator } from "@/app/_ui/dropdown-menu";
import { Logo } from "@/app/_ui/logo";

export function ProjectSwitcher(): ReactNode {
  const { projects, currentProject } = useWorkspace();
  const look = "flex h-10 shrink-0 items-center gap-2 rounded-md px-1.5 text-base font-semibold";
  if (!currentProject) {
    return (
      <p className={look}>
        <Logo className="size-6" /> Muster
      </p>
    );
  }
  const trigger = (
    <button type="button" aria-label={`Project: ${currentProject.name}`} className={`${look} hover:bg-muted`}>
      <Logo className="size-6" />
      <span className="flex-1 truncate text-left">{currentProject.name}</span>
      <ChevronsUpDown className="size-3.5 shrink-0 text-fg-subtle" />
    </button>
  );
  return (
    <DropdownMenu trigger={trigger} align="start">
      {projects.map(({ id, slug, name }) => (
        <MenuItem key={id} href={`/p/${slug}`}>
          <Avatar name={name} kind="project" />
          <span className="flex-1 truncate">{name}</span>
          {id === currentProject.id && <Check />}
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem href="/projects" icon={FolderGit2}>
        All projects
      </MenuItem>
    </DropdownMenu>
  );
}
