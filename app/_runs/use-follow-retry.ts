import { skipToken, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { useTRPCClient } from "@/app/_client/trpc";
import { isStepId } from "./step-rows";
import type { LiveRun } from "./use-live-run";

/** Resume asks a failed agent again as a new call. This moves a selection there once that call exists. */
export function useFollowRetry(
  live: LiveRun | undefined,
  callId: string | null,
  select: (callId: string) => void,
): void {
  const api = useTRPCClient();
  const isLeftBehind =
    callId !== null && !isStepId(callId) && live !== undefined && !live.calls.some(({ id }) => id === callId);
  const { data: retryId } = useQuery({
    // It looks again whenever the run has more calls.
    queryKey: ["retry", callId, live?.run.attempt, live?.calls.length],
    queryFn: isLeftBehind ? () => api.runs.retryOf.query({ callId }) : skipToken,
  });
  const follow = useEffectEvent(select);
  useEffect(() => {
    if (retryId) follow(retryId);
  }, [retryId]);
}
