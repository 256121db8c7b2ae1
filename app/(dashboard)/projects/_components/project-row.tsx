import { Clock, Ellipsis, LoaderCircle, SlidersHorizontal, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { RemoveProjectDialog } from "@/app/(dashboard)/_components/remove-project-dialog";
import { type Project, useHasRole } from "@/app/_client/workspace";
import { Avatar } from "@/app/_ui/avatar";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";
import { RowLink } from "@/app/_ui/table";
import { count } from "@/server/core/text/text";

export function ProjectRow({ project }: { project: Project }): ReactNode {
  const { name, slug, liveRuns, waitingApprovals } = project;
  const [isRemoving, setIsRemoving] = useState(false);
  const isAdmin = useHasRole("admin");
  const actions = (
    <Button
      variant="ghost"
      size="sm"
      icon={Ellipsis}
      aria-label={`Actions for ${name}`}
      className="relative"
    />
  );
  return (
    <li className="relative flex items-center gap-3 py-3 pr-3 pl-4 first:rounded-t-lg last:rounded-b-lg hover:bg-subtle">
      <Avatar name={name} kind="project" />
      <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
        <div className="min-w-0 flex-1 basis-56">
          <RowLink href={`/p/${slug}`} className="block one-line text-base">
            {name}
          </RowLink>
          <p className="one-line font-mono text-xs text-fg-subtle">{project.gitUrl ?? project.path}</p>
        </div>
        {waitingApprovals > 0 && (
          <Badge tone="warning" icon={Clock}>
            {count(waitingApprovals, "approval")} waiting
          </Badge>
        )}
        {liveRuns > 0 && (
          <Badge tone="info" icon={LoaderCircle} spin>
            {count(liveRuns, "live run")}
          </Badge>
        )}
      </div>
      <DropdownMenu trigger={actions}>
        <MenuItem icon={SlidersHorizontal} href={`/p/${slug}/settings`}>
          Project settings
        </MenuItem>
        {isAdmin && (
          <MenuItem icon={Trash2} danger onSelect={() => setIsRemoving(true)}>
            Remove project
          </MenuItem>
        )}
      </DropdownMenu>
      <RemoveProjectDialog project={project} open={isRemoving} onOpenChange={setIsRemoving} />
    </li>
  );
}
