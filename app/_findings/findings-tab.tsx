import { useMutation, useQuery } from "@tanstack/react-query";
import { ChevronDown, Download } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { saveFile } from "@/app/_client/save-file";
import { useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";
import { QueryState } from "@/app/_ui/query-state";
import type { Finding, FindingsView } from "@/server/core/findings/finding";
import type { RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { FindingActions } from "./finding-actions";
import { FindingCode } from "./finding-code";
import { FindingDetail } from "./finding-detail";
import { FindingsTable } from "./findings-table";

const FORMATS = [
  { format: "markdown", label: "Markdown", extension: "md" },
  { format: "csv", label: "CSV", extension: "csv" },
  { format: "sarif", label: "SARIF", extension: "sarif" },
] as const;

export function FindingsTab({ run }: { run: RunSummary }): ReactNode {
  // The next attempt may give others.
  const list = useQuery(
    useTRPC().findings.list.queryOptions({ id: run.id }, { gcTime: 0, structuralSharing: false }),
  );
  const detailOf = (finding: Finding): ReactNode => (
    <FindingDetail finding={finding}>
      <FindingActions runId={run.id} finding={finding} />
      <FindingCode
        runId={(finding.state === "fixed" && list.data?.previousRunId) || run.id}
        finding={finding}
      />
    </FindingDetail>
  );
  return (
    <QueryState query={list}>
      {(view) =>
        view && (
          <>
            <FindingsTable findings={view.findings} tools={<ExportMenu run={run} />} detailOf={detailOf} />
            <Footnote run={run} view={view} />
          </>
        )
      }
    </QueryState>
  );
}

function Footnote({
  run,
  view: { previousRunId, skipped },
}: {
  run: RunSummary;
  view: FindingsView;
}): ReactNode {
  return (
    <p className="mt-2 text-xs text-fg-subtle">
      {previousRunId === null ? (
        "There was no earlier run to compare with, so all are new."
      ) : (
        <>
          Compared with{" "}
          <Link href={`/runs/${previousRunId}`} prefetch={false} className="underline">
            the previous run
          </Link>
          .
        </>
      )}
      {run.status === "partial" && " Agents failed, so none is called fixed."}
      {skipped > 0 && ` The result also has ${count(skipped, "entry", "entries")} without a file.`}
    </p>
  );
}

function ExportMenu({ run }: { run: RunSummary }): ReactNode {
  const api = useTRPCClient();
  const download = useMutation({
    mutationFn: async ({ format, extension }: (typeof FORMATS)[number]) =>
      saveFile(`${run.id}.${extension}`, await api.findings.export.query({ id: run.id, format })),
    meta: { changesNothing: true },
  });
  const trigger = (
    <Button size="sm" pending={download.isPending}>
      Export <ChevronDown />
    </Button>
  );
  return (
    <DropdownMenu trigger={trigger}>
      {FORMATS.map((choice) => (
        <MenuItem key={choice.format} icon={Download} onSelect={() => download.mutate(choice)}>
          Download {choice.label}
        </MenuItem>
      ))}
    </DropdownMenu>
  );
}
