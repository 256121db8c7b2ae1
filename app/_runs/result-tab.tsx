import { useMutation, useQuery } from "@tanstack/react-query";
import { Braces, Download, GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { saveFile } from "@/app/_client/save-file";
import { useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { ResultWithTables } from "@/app/_findings/result-tables";
import { BranchChanges, RunEdits } from "./branch-changes";
import { ExcerptView } from "./excerpt-view";
import { Button } from "@/app/_ui/button";
import { CopyButton } from "@/app/_ui/copy-button";
import { Disclosure } from "@/app/_ui/disclosure";
import { QueryState } from "@/app/_ui/query-state";
import { jsonText } from "@/app/_ui/value-view";
import type { Json } from "@/server/core/json";
import type { CallSummary, RunSummary } from "@/server/core/runs/run-view";
import { TabCard } from "./tab-card";
import { useRunParams } from "./use-run-params";

export function ResultTab({ run, calls }: { run: RunSummary; calls: CallSummary[] }): ReactNode {
  const api = useTRPCClient();
  const [{ raw }, setParams] = useRunParams();
  // The tab exists only while there is a result, and the next attempt may give another.
  const result = useQuery(useTRPC().runs.resultExcerpt.queryOptions({ id: run.id }, { gcTime: 0 }));
  const download = useMutation({
    mutationFn: async () => saveAs(run.id, (await api.runs.get.query({ id: run.id })).result),
    meta: { changesNothing: true },
  });
  const tools = (
    <>
      <p className="flex-1 one-line pl-1.5 text-fg-muted">
        {run.dryRun ? "What the script returned, on placeholder answers" : "What the script returned"}
      </p>
      {result.data?.fullLength === null && (
        <>
          <Button
            size="sm"
            variant="ghost"
            icon={Braces}
            aria-pressed={raw}
            className="aria-pressed:bg-muted aria-pressed:text-fg"
            onClick={() => void setParams({ raw: !raw })}
          >
            Raw
          </Button>
          <CopyButton text={jsonText(result.data.value)} label="Copy the result" />
        </>
      )}
      <Button size="sm" icon={Download} pending={download.isPending} onClick={() => download.mutate()}>
        Download
      </Button>
    </>
  );
  return (
    <TabCard tools={tools}>
      <div
        role="region"
        aria-label="The result"
        tabIndex={0}
        className="overflow-y-auto p-4 -outline-offset-2"
      >
        <div className="max-w-4xl space-y-5">
          <QueryState query={result}>
            {(excerpt) =>
              excerpt === null || excerpt.value === null ? (
                <p className="text-fg-subtle">The script returned nothing.</p>
              ) : raw ? (
                <ExcerptView excerpt={excerpt} isRaw />
              ) : (
                <ResultWithTables runId={run.id} excerpt={excerpt} />
              )
            }
          </QueryState>
          <KeptBranches run={run} calls={calls} />
        </div>
      </div>
    </TabCard>
  );
}

function KeptBranches({ run, calls }: { run: RunSummary; calls: CallSummary[] }): ReactNode {
  const kept = calls.flatMap(({ id, label, branch }) => (branch === null ? [] : { id, label, branch }));
  if (kept.length === 0 && run.branch === null) return null;
  return (
    <section className="border-t pt-4">
      <h2 className="mb-1 flex items-center gap-1.5 font-medium">
        <GitBranch className="size-4" /> Kept branches
      </h2>
      {run.branch !== null && (
        <Disclosure summary="The run's edits" defaultOpen>
          <RunEdits runId={run.id} branch={run.branch} />
        </Disclosure>
      )}
      {kept.map(({ id, label, branch }) => (
        <Disclosure key={id} summary={label}>
          <BranchChanges callId={id} branch={branch} />
        </Disclosure>
      ))}
    </section>
  );
}

function saveAs(name: string, result: Json): void {
  saveFile(`${name}.${typeof result === "string" ? "txt" : "json"}`, jsonText(result));
}
