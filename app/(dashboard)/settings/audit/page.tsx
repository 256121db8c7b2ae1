"use client";

import { useInfiniteQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import Link from "next/link";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { Avatar } from "@/app/_ui/avatar";
import { Button } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Select } from "@/app/_ui/select";

export default function AuditPage(): ReactNode {
  const { projects } = useWorkspace();
  const [slug, setSlug] = useQueryState("project", { defaultValue: "" });
  const projectId = projects.find((project) => project.slug === slug)?.id;
  const audit = useInfiniteQuery(
    useTRPC().team.audit.infiniteQueryOptions({ projectId }, { getNextPageParam: (page) => page.nextCursor }),
  );
  const filter = (
    <Select
      aria-label="Project"
      className="w-44"
      value={slug}
      options={[
        { value: "", label: "All projects" },
        ...projects.map(({ slug, name }) => ({ value: slug, label: name })),
      ]}
      onValueChange={(value) => void setSlug(value)}
    />
  );
  return (
    <Section title="Audit trail" description="Who did what, newest first." actions={filter}>
      <Card>
        <QueryState query={audit}>
          {({ pages }) => <Entries entries={pages.flatMap((page) => page.entries)} />}
        </QueryState>
        {audit.hasNextPage && (
          <CardFooter className="justify-center">
            <Button pending={audit.isFetchingNextPage} onClick={() => void audit.fetchNextPage()}>
              Show older entries
            </Button>
          </CardFooter>
        )}
      </Card>
    </Section>
  );
}

function Entries({ entries }: Pick<ApiOutputs["team"]["audit"], "entries">): ReactNode {
  const { projects } = useWorkspace();
  if (entries.length === 0) return <EmptyState icon={ScrollText} title="Nothing recorded yet" />;
  return (
    <ol className="divide-y">
      {entries.map(({ id, actorName, detail, projectId, subjectId, createdAt }) => (
        <li key={id} className="flex items-center gap-3 px-4 py-2">
          <Avatar name={actorName} />
          <p className="min-w-0 flex-1 text-fg-muted wrap-anywhere">
            <span className="font-medium text-fg">{actorName}</span>{" "}
            {subjectId?.startsWith("run_") ? (
              <Link href={`/runs/${subjectId}`} prefetch={false} className="link">
                {detail}
              </Link>
            ) : (
              detail
            )}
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
