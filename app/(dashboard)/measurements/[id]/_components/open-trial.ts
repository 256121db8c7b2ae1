import { parseAsInteger, useQueryState, type UseQueryStateReturn } from "nuqs";

/** The trial whose verdicts, output and artifacts are shown. */
export function useOpenTrial(): UseQueryStateReturn<number, undefined> {
  return useQueryState("verdicts", parseAsInteger);
}
