import { useMutation } from "@tanstack/react-query";
import { FileDiff, MessageSquare, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useHasRole, useShownProject } from "@/app/_client/workspace";
import { RunControls } from "@/app/_runs/run-controls";
import { RunStatusBadge } from "@/app/_runs/run-status-badge";
import { Badge } from "@/app/_ui/badge";
import { Button, ButtonLink } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { PageHeader } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Select } from "@/app/_ui/select";
import { hasEnded } from "@/server/core/run-status";
import type { RunSummary } from "@/server/core/run-view";
import { useRunParams } from "./use-run-params";
import { useRunTrail } from "./use-run-trail";

interface RunHeaderProps {
  run: RunSummary;
  /** The one that the page shows. */
  attempt: number;
  script: ApiOutputs["runs"]["script"] | undefined;
}

export function RunHeader({ run, attempt, script }: RunHeaderProps): ReactNode {
  const isDeleted = run.deletedAt !== null;
  const canDelete = useHasRole("member") && hasEnded(run.status) && !isDeleted;
  const status = (
    <>
      <RunStatusBadge status={run.status} dryRun={run.dryRun} />
      {isDeleted && <Badge icon={Trash2}>Deleted</Badge>}
      {script?.hasNewerVersion && (
        <Badge tone="accent" icon={FileDiff}>
          A newer version of the file exists
        </Badge>
      )}
    </>
  );
  const description = (
    <>
      {run.dryRun ? "Started" : "Proposed"} by {run.proposedBy} <RelativeTime time={run.createdAt} />
      {run.decidedBy && run.startedAt && `, approved by ${run.decidedBy}`}
      <span className="font-mono text-xs text-fg-subtle max-sm:hidden"> · {run.id}</span>
    </>
  );
  const actions = (
    <>
      {run.sessionId && <SessionLink run={run} />}
      {run.attempt > 1 && <AttemptPicker attempts={run.attempt} value={attempt} />}
      {canDelete && <DeleteRun run={run} />}
      <RunControls run={run} />
    </>
  );
  return <PageHeader title={run.workflow} trail={useRunTrail(run)} {...{ status, description, actions }} />;
}

function SessionLink({ run }: { run: RunSummary }): ReactNode {
  const project = useShownProject(run.projectId);
  return (
    project && (
      <ButtonLink
        variant="ghost"
        icon={MessageSquare}
        href={`/p/${project.slug}/sessions/${run.sessionId ?? ""}`}
        prefetch={false}
      >
        Open session
      </ButtonLink>
    )
  );
}

function AttemptPicker({ attempts, value }: { attempts: number; value: number }): ReactNode {
  const [, setParams] = useRunParams();
  const options = Array.from({ length: attempts }, (_, index) => ({
    value: String(index + 1),
    label: `Attempt ${index + 1} of ${attempts}`,
  }));
  return (
    <Select
      aria-label="Attempt"
      className="w-auto"
      value={String(value)}
      options={options}
      onValueChange={(chosen) =>
        void setParams({ attempt: Number(chosen) === attempts ? null : Number(chosen), agent: null })
      }
    />
  );
}

function DeleteRun({ run }: { run: RunSummary }): ReactNode {
  const remove = useMutation(useTRPC().runs.delete.mutationOptions());
  return (
    <ConfirmDialog
      title={`Delete this run of ${run.workflow}?`}
      description="Its result and log are removed for good, and it cannot be resumed. Its agents' conversations stay at this address, and its branches stay in the repository."
      confirmLabel="Delete run"
      trigger={<Button icon={Trash2}>Delete run</Button>}
      onConfirm={() => remove.mutateAsync({ id: run.id })}
    />
  );
}
