import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { describeError } from "@/app/_client/describe-error";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import type { ScriptDiagnostic } from "@/app/_ui/code-mirror";

const TYPING_PAUSE_MS = 500;

export interface ScriptCheck {
  /** Of the text as it last was checked. Undefined before the first answer. */
  result: ApiOutputs["workflows"]["check"] | undefined;
  /** False while the text is newer than `result`. */
  isCurrent: boolean;
  /** Why the check itself could not be made. */
  failure: string | null;
  diagnostics: ScriptDiagnostic[];
}

/** Loads and dry-runs the text on the server, whenever typing pauses. */
export function useCheck(script: string, argsText: string, path: string | undefined): ScriptCheck {
  const projectId = useProject().id;
  const [settled, setSettled] = useState({ script, argsText });
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ script, argsText }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [script, argsText]);
  const options = { placeholderData: keepPreviousData, staleTime: Infinity, gcTime: 0 };
  const { data, error, isPlaceholderData } = useQuery(
    useTRPC().workflows.check.queryOptions({ projectId, path, ...settled }, options),
  );

  const diagnostics = useMemo((): ScriptDiagnostic[] => {
    if (!data?.check) return data ? [data.error] : [];
    const { warnings, dryRun } = data.check;
    return [...(dryRun.error ? [dryRun.error] : []), ...warnings]
      .filter(({ line }) => line !== null)
      .map((problem) => ({ ...problem, severity: "warning" }));
  }, [data]);
  const isCurrent = !isPlaceholderData && settled.script === script && settled.argsText === argsText;
  return { result: data, isCurrent, failure: error && describeError(error), diagnostics };
}
