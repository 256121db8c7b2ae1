import { ScrollText } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { Avatar } from "@/app/_ui/avatar";
import { EmptyState } from "@/app/_ui/empty-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { subjectHref } from "@/server/core/work/subject-href";

export function AuditEntries({ entries }: Pick<ApiOutputs["team"]["audit"], "entries">): ReactNode {
  const { projects } = useWorkspace();
  if (entries.length === 0) return <EmptyState icon={ScrollText} title="Nothing recorded yet" />;
  return (
    <ol className="divide-y">
      {entries.map(({ id, actorName, detail, projectId, subjectId, createdAt }) => (
        <li key={id} className="flex items-center gap-3 px-4 py-2">
          <Avatar name={actorName} />
          <p className="min-w-0 flex-1 text-fg-muted wrap-anywhere">
            <span className="font-medium text-fg">{actorName}</span>{" "}
            <Detail detail={detail} href={subjectId && subjectHref(subjectId)} />
          </p>
          <span className="max-w-40 truncate text-fg-subtle max-sm:hidden">
            {projects.find((project) => project.id === projectId)?.name}
          </span>
          <RelativeTime time={createdAt} className="w-16 text-right text-fg-subtle" />
        </li>
      ))}
    </ol>
  );
}

function Detail({ detail, href }: { detail: string; href: string | null }): ReactNode {
  if (!href) return detail;
  return (
    <Link href={href} prefetch={false} className="link">
      {detail}
    </Link>
  );
}
