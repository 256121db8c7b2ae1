"use client";

import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { saveFile } from "@/app/_client/save-file";
import { useTRPC } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { BudgetNotices } from "@/app/_usage/budget-notices";
import { Budgets } from "./_components/budgets";
import { UsageBreakdown } from "./_components/usage-breakdown";
import { UsageFilters, useUsageQuery } from "./_components/usage-filters";
import { UsageSummary } from "./_components/usage-summary";

const REFRESH_MS = 15_000;
/** Without it, Excel reads the file as Windows-1252. */
const BYTE_ORDER_MARK = "\uFEFF";

export default function UsagePage(): ReactNode {
  const { usage } = useTRPC();
  const queryClient = useQueryClient();
  const [query, change] = useUsageQuery();
  const report = useQuery(
    usage.report.queryOptions(query, { refetchInterval: REFRESH_MS, placeholderData: keepPreviousData }),
  );
  const download = useMutation({
    mutationFn: () => queryClient.query(usage.csv.queryOptions(query)),
    onSuccess: (csv) => saveFile(`muster-usage-${query.since}-${query.until}.csv`, BYTE_ORDER_MARK + csv),
    meta: { changesNothing: true },
  });
  return (
    <PageBody>
      <PageHeader
        title="Usage"
        description="What runs, trials and chats have spent and saved. Days are in UTC."
        actions={
          <Button icon={Download} pending={download.isPending} onClick={() => download.mutate()}>
            Download CSV
          </Button>
        }
      />
      <BudgetNotices />
      <UsageFilters />
      <QueryState query={report}>
        {(loaded) => (
          <>
            <UsageSummary report={loaded} since={query.since} until={query.until} />
            {loaded.rows.length > 0 && (
              <UsageBreakdown report={loaded} by={query.by} onChange={(by) => change({ by })} />
            )}
          </>
        )}
      </QueryState>
      <Budgets />
    </PageBody>
  );
}
