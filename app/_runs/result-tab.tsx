import { useMutation, useQuery } from "@tanstack/react-query";
import { Braces, Download } from "lucide-react";
import type { ReactNode } from "react";
import { saveFile } from "@/app/_client/save-file";
import { useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { ResultWithTables } from "@/app/_findings/result-tables";
import { ExcerptView } from "./excerpt-view";
import { Button } from "@/app/_ui/button";
import { CopyButton } from "@/app/_ui/copy-button";
import { QueryState } from "@/app/_ui/query-state";
import { jsonText } from "@/app/_ui/value-view";
import type { Json } from "@/server/core/json";
import type { RunSummary } from "@/server/core/runs/run-view";
import { TabCard } from "./tab-card";
import { useRunParams } from "./use-run-params";

export function ResultTab({ run }: { run: RunSummary }): ReactNode {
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
        </div>
      </div>
    </TabCard>
  );
}

function saveAs(name: string, result: Json): void {
  saveFile(`${name}.${typeof result === "string" ? "txt" : "json"}`, jsonText(result));
}
