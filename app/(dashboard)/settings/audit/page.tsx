"use client";

import { useInfiniteQuery } from "@tanstack/react-query";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { AuditEntries } from "@/app/(dashboard)/_components/audit-entries";
import { useTRPC } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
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
          {({ pages }) => <AuditEntries entries={pages.flatMap((page) => page.entries)} />}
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
