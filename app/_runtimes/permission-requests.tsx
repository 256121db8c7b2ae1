"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import Link from "next/link";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { PERMISSION_WAIT } from "@/server/core/agents/runtimes";

type Request = ApiOutputs["runtimes"]["permissionRequests"][number];

const REFRESH_MS = 2000;

function useRequests(enabled = true): Request[] {
  const options = useTRPC().runtimes.permissionRequests.queryOptions(undefined, {
    enabled,
    refetchInterval: REFRESH_MS,
  });
  return useQuery(options).data ?? [];
}

/** The Inbox's part for permission requests, oldest first. */
export function ProjectPermissionRequests(): ReactNode {
  const { id, slug } = useProject();
  const requests = useRequests().filter(({ subject }) => subject.projectId === id);
  if (requests.length === 0) return null;
  const pageOf = ({ subject }: Request): string =>
    subject.kind === "run" ? `/runs/${subject.id}` : `/p/${slug}/sessions/${subject.id}`;
  return (
    <Section title="Permission requests">
      <RequestList requests={requests} pageOf={pageOf} />
    </Section>
  );
}

/** Those of one run or session, given what its agents wait for. */
export function PermissionRequests(props: { subjectId: string; waits: (string | null)[] }): ReactNode {
  const isAsked = props.waits.some((wait) => wait?.startsWith(PERMISSION_WAIT));
  const requests = useRequests(isAsked).filter(({ subject }) => subject.id === props.subjectId);
  return isAsked && requests.length > 0 && <RequestList requests={requests} />;
}

function RequestList(props: { requests: Request[]; pageOf?: (request: Request) => string }): ReactNode {
  return (
    <Card>
      <ul aria-label="Permission requests" className="divide-y">
        {props.requests.map((request) => (
          <RequestRow key={request.id} request={request} href={props.pageOf?.(request)} />
        ))}
      </ul>
    </Card>
  );
}

function RequestRow({ request, href }: { request: Request; href: string | undefined }): ReactNode {
  const { id, agent, action, detail, subject, deadline } = request;
  const decide = useMutation(useTRPC().runtimes.decidePermission.mutationOptions());
  const canDecide = useHasRole("member");
  const answer = (label: string, isAllowed: boolean): ReactNode => (
    <Button
      size="sm"
      pending={decide.isPending && decide.variables.isAllowed === isAllowed}
      disabled={decide.isPending || decide.isSuccess}
      onClick={() => decide.mutate({ id, isAllowed })}
    >
      {label}
    </Button>
  );
  return (
    <li className="space-y-2 px-4 py-3">
      <p className="wrap-anywhere">
        <span className="font-medium">{agent}</span>
        {href && (
          <>
            {" in "}
            <Link href={href} prefetch={false} className="link">
              {subject.title}
            </Link>
          </>
        )}{" "}
        asks to use {action}
      </p>
      {/* Never folded or scrolled: a person must see all that they allow. */}
      <pre className="rounded-md border bg-subtle px-3 py-2 text-xs/5 whitespace-pre-wrap wrap-anywhere">
        {detail}
      </pre>
      <div className="flex items-center gap-2">
        <p className="flex-1 text-fg-subtle">
          Denied <RelativeTime time={deadline} /> unless {canDecide ? "you allow" : "a member allows"} it.
        </p>
        {canDecide && answer("Deny", false)}
        {canDecide && answer("Allow once", true)}
      </div>
    </li>
  );
}
