import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ApiInputs, type ApiOutputs, useTRPC } from "@/app/_client/trpc";

type Rerun = UseMutationResult<ApiOutputs["runs"]["propose"], unknown, ApiInputs["runs"]["propose"]>;

/** Proposes a run that takes another's answers, and opens its plan. */
export function useRerun(meta: { showsOwnError?: true } = {}): Rerun {
  const router = useRouter();
  return useMutation(
    useTRPC().runs.propose.mutationOptions({
      meta: { ...meta, changesNothing: true },
      onSuccess: ({ id }) => router.push(`/runs/${id}`),
    }),
  );
}
