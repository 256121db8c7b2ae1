import { FileDiff, MessageSquare, Trash2 } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { useShownProject } from "@/app/_client/workspace";
import { SaveCaseDialog } from "@/app/_measurements/save-case-dialog";
import { RerunDialog } from "@/app/_runs/rerun-dialog";
import { DeleteRun, RunControls } from "@/app/_runs/run-controls";
import { StatusBadge } from "@/app/_work/status-badge";
import { ShareButton } from "@/app/_shares/share-button";
import { Badge } from "@/app/_ui/badge";
import { ButtonLink } from "@/app/_ui/button";
import { PageHeader } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Select } from "@/app/_ui/select";
import { parseOutsideSession } from "@/server/core/sessions/outside-session";
import { describePinnedRef } from "@/server/core/runs/pinned-ref";
import type { RunSummary } from "@/server/core/runs/run-view";
import { useRunParams } from "@/app/_runs/use-run-params";
import { useRunTrail } from "./use-run-trail";

interface RunHeaderProps {
  run: RunSummary;
  /** The one that the page shows. */
  attempt: number;
  script: ApiOutputs["runs"]["script"] | undefined;
}

export function RunHeader({ run, attempt, script }: RunHeaderProps): ReactNode {
  const isDeleted = run.deletedAt !== null;
  const status = (
    <>
      <StatusBadge status={run.status} dryRun={run.dryRun} />
      {isDeleted && <Badge icon={Trash2}>Deleted</Badge>}
      {script?.isUnsaved && <Badge icon={FileDiff}>Unsaved text</Badge>}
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
      {run.ref && `, on ${describePinnedRef(run.ref)}`}
      {run.from && (
        <>
          , from{" "}
          <Link href={`/runs/${run.from}`} prefetch={false} className="link">
            an earlier run
          </Link>
        </>
      )}
      <span className="font-mono text-xs text-fg-subtle max-sm:hidden"> · {run.id}</span>
    </>
  );
  const actions = (
    <>
      {run.sessionId && !parseOutsideSession(run.sessionId) && <SessionLink run={run} />}
      {run.attempt > 1 && <AttemptPicker attempts={run.attempt} value={attempt} />}
      {!isDeleted && <ShareButton kind="run" subjectId={run.id} />}
      <SaveCaseDialog run={run} />
      <DeleteRun run={run} />
      {script && <RerunDialog run={run} script={script} />}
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
