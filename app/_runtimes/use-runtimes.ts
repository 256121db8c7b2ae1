import { useQuery } from "@tanstack/react-query";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { RUNTIME_NAMES, type RuntimeName } from "@/server/core/project-settings";
import { runtimeLabel } from "@/server/core/agents/runtimes";

export type FoundProgram = ApiOutputs["runtimes"]["list"][number];

export interface RuntimeChoice {
  value: RuntimeName;
  label: string;
  /** Why it cannot be used on the server's machine, in two words. */
  lack: string | null;
}

export function lackOf({ problem, file, version }: FoundProgram): string | null {
  if (problem === null) return null;
  if (file === null) return "Not installed";
  return version === null ? "Not working" : "Too old";
}

export function useRuntimeChoices(): RuntimeChoice[] {
  const { data = [] } = useQuery(useTRPC().runtimes.list.queryOptions());
  return RUNTIME_NAMES.map((value) => {
    const program = data.find(({ runtime }) => runtime === value);
    return { value, label: runtimeLabel(value), lack: program ? lackOf(program) : null };
  });
}
