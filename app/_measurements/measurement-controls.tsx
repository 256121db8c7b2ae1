"use client";

import { useMutation } from "@tanstack/react-query";
import { Flag, GitCompareArrows, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button, ButtonLink, type ButtonProps } from "@/app/_ui/button";
import { StopButton } from "@/app/_work/stop-button";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { isPart, roleOf } from "@/server/core/measurements/measurement-role";
import { compareHref } from "./links";

interface ControlProps {
  measurement: MeasurementDetail;
  size?: ButtonProps["size"];
}

/** What can be done with a measurement, each only while it applies. */
export function MeasurementControls({ measurement, size }: ControlProps): ReactNode {
  const { id, status, runs, unverified, baselineId, rivalId } = measurement;
  const trpc = useTRPC();
  const verify = useMutation(trpc.measurements.verifyAgain.mutationOptions());
  const save = useMutation(trpc.measurements.saveBaseline.mutationOptions());
  const canAct = useHasRole("member");
  const hasResult = hasEnded(status) && runs > 0;
  const canVerify = !["imported", "optimization-side"].includes(roleOf(measurement).name);
  const baseId = rivalId ?? baselineId;
  return (
    <>
      {canAct && status === "running" && !isPart(measurement) && (
        <StopButton kind="measurement" id={id} size={size} />
      )}
      {canAct && hasResult && unverified > 0 && canVerify && (
        <Button size={size} icon={RotateCw} pending={verify.isPending} onClick={() => verify.mutate({ id })}>
          Verify again
        </Button>
      )}
      {canAct && hasResult && baselineId !== id && (
        <Button size={size} icon={Flag} pending={save.isPending} onClick={() => save.mutate({ id })}>
          Set as baseline
        </Button>
      )}
      {hasResult && baseId !== null && baseId !== id && (
        <ButtonLink size={size} variant="primary" icon={GitCompareArrows} href={compareHref(baseId, id)}>
          {rivalId ? "See the verdict" : "Compare with baseline"}
        </ButtonLink>
      )}
    </>
  );
}
