"use client";

import { useQuery } from "@tanstack/react-query";
import { Link2 } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { ShareTable } from "@/app/_shares/share-table";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";

export default function SharesPage(): ReactNode {
  const links = useQuery(useTRPC().shares.list.queryOptions({}));
  return (
    <Section title="Share links" description="Every link that works without an account, across all projects.">
      <Card>
        <QueryState query={links}>
          {(list) =>
            list.length > 0 ? (
              <ShareTable links={list} />
            ) : (
              <EmptyState icon={Link2} title="Nothing is shared">
                Choose Share on a run, a measurement or a comparison.
              </EmptyState>
            )
          }
        </QueryState>
      </Card>
    </Section>
  );
}
