"use client";

import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { Chat } from "@/app/(dashboard)/p/[project]/sessions/_components/chat";
import { useLiveSession } from "@/app/(dashboard)/p/[project]/sessions/_components/use-live-session";
import { statusOf } from "@/app/_client/describe-error";
import { useProject } from "@/app/_client/workspace";
import { NotFoundState } from "@/app/_ui/not-found-state";
import { QueryState } from "@/app/_ui/query-state";

export default function SessionPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const project = useProject();
  const query = useLiveSession(id);
  const isElsewhere = query.data !== undefined && query.data.session.projectId !== project.id;
  if (isElsewhere || statusOf(query.error) === 404) return <NotFoundState />;
  return (
    <QueryState query={query}>
      {(live) => <Chat key={id} live={live} isStale={query.isStale} onSent={query.refetch} />}
    </QueryState>
  );
}
