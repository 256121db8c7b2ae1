import { Gauge } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { workflowHref } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-href";
import { useHasRole, useShownProject } from "@/app/_client/workspace";
import { MeasureDialog } from "@/app/_measurements/measure-dialog";
import { MeasurementControls } from "@/app/_measurements/measurement-controls";
import { BaselineBadge } from "@/app/_measurements/measurement-status";
import { Elapsed } from "@/app/_runs/run-figures";
import { StatusBadge } from "@/app/_work/status-badge";
import { ShareButton } from "@/app/_shares/share-button";
import { Button } from "@/app/_ui/button";
import { PageHeader } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { formatUsd } from "@/server/core/text/format";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { subjectHref } from "@/server/core/work/subject-href";
import { roleOf } from "@/server/core/measurements/measurement-role";

export function MeasurementHeader({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  const { id, workflow, projectId, status, peers } = measurement;
  const project = useShownProject(projectId);
  const canRepeat =
    useHasRole("member") && hasEnded(status) && ["standing", "settlement"].includes(roleOf(measurement).name);
  const trail = project && [
    { href: `/p/${project.slug}/workflows`, label: "Workflows" },
    { href: workflowHref(project.slug, { name: workflow }), label: workflow },
  ];
  if (status === "awaiting-approval") return <PageHeader title="Measurement plan" trail={trail} />;
  return (
    <PageHeader
      title={`Measurement of ${workflow}`}
      trail={trail}
      status={
        <>
          <StatusBadge status={status} />
          {measurement.baselineId === id && <BaselineBadge />}
        </>
      }
      description={<Byline measurement={measurement} />}
      actions={
        <>
          <ShareButton kind="measurement" subjectId={id} />
          {canRepeat && (
            <MeasureDialog
              projectId={projectId}
              name={workflow}
              like={peers.length > 0 ? peers.filter((peer) => peer.workflow === workflow) : [measurement]}
              trigger={<Button icon={Gauge}>Measure again</Button>}
            />
          )}
          <MeasurementControls measurement={measurement} />
        </>
      }
    />
  );
}

/** A cap that several share is set against what they have spent together. */
function describeSpend({ caps, jointSpentUsd, peerIds }: MeasurementDetail): string {
  if ((jointSpentUsd ?? caps.spentUsd) === 0) return "";
  const own = ` · spent ${formatUsd(caps.spentUsd)}`;
  const cap = caps.maxCostUsd === null ? "" : ` of ${formatUsd(caps.maxCostUsd)}`;
  if (jointSpentUsd === null) return own + cap;
  const sharers = peerIds.length > 0 ? `the ${peerIds.length} measurements` : "both versions";
  return `${own}, and ${sharers} together ${formatUsd(jointSpentUsd)}${cap}`;
}

function Byline({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  const { decidedBy, startedAt, variant, commit, parentId } = measurement;
  const parentHref = parentId && subjectHref(parentId);
  return (
    <p>
      <RelativeTime time={startedAt ?? measurement.createdAt} />
      {startedAt && decidedBy && (
        <>
          {" "}
          · <Elapsed {...measurement} /> · approved by {decidedBy}
        </>
      )}
      {variant && ` · ${variant}`}
      {commit && ` · commit ${commit.slice(0, 8)}`}
      {describeSpend(measurement)}
      {parentHref && (
        <>
          {" · "}
          <Link href={parentHref} prefetch={false} className="link">
            part of {roleOf(measurement).name === "rival" ? "a comparison" : "an optimization"}
          </Link>
        </>
      )}
    </p>
  );
}
