import type { ApiOutputs } from "@/app/_client/trpc";
import type { WorkflowFile } from "@/server/core/measurements/measurement-view";

type Script = ApiOutputs["workflows"]["list"][number];

/** A script or a workflow.md. */
export interface Listed extends Script {
  isScript: boolean;
}

const KINDS: Record<NonNullable<WorkflowFile["kind"]>, string> = {
  shell: "A shell command",
  http: "An HTTP request",
  agent: "An agent prompt",
  skill: "A skill with its cases",
  script: "A saved script with fixtures",
};

export function describeFile({
  kind,
  path,
}: Pick<WorkflowFile, "kind"> & { path: string | null }): string | null {
  return kind && path && `${KINDS[kind]}, in ${path}`;
}

/** A name leads to a script first, so a workflow.md that shares one is known by its path. */
export function joinLibrary(scripts: Script[], files: WorkflowFile[]): Listed[] {
  const all = [...scripts, ...files];
  return [
    ...scripts.map((script) => ({ ...script, isScript: true })),
    ...files.map((file) => {
      const first = all.find(({ name }) => name === file.name) ?? file;
      return {
        ...{ ...file, description: describeFile(file), whenToUse: null, lastRun: null, isScript: false },
        origin: "project" as const,
        hiddenBy: first === file ? null : first.path,
      };
    }),
  ];
}
