import { z } from "zod";
import { describeStatus } from "@/server/core/runs/run-status";
import { listRuns } from "@/server/runs/list-runs";
import { markAsData, oneLine } from "@/server/runs/run-report";
import { describeModels } from "@/server/workflow-tools/available-models";
import { defineTool } from "@/server/workflow-tools/define-tool";
import { type LibraryEntry, listWorkflows } from "@/server/definitions/workflows/library";
import type { AdoptedModels } from "@/server/core/tuning/search-view";
import { listDefaultModels } from "@/server/optimizations/read-default-models";
import { listWorkflowFiles } from "@/server/definitions/workflows/workflow-files";

const RECENT_RUNS = 10;

export const listTool = defineTool({
  name: "workflow_list",
  title: "List workflows, runs and models",
  effect: "reads",
  description:
    "Lists the saved workflows that can be proposed by name (with the error of any that is invalid), the workflow.md files and skills that can be measured, the project's latest runs, and the models that phaseModels can name. Look here before writing a new script.",
  input: z.object({}),

  async run(ctx, { projectId }) {
    const [saved, files, page, models, defaultModels] = await Promise.all([
      listWorkflows(ctx, { projectId }),
      listWorkflowFiles(ctx, { projectId }),
      listRuns(ctx, { projectId, limit: RECENT_RUNS }),
      describeModels(ctx),
      listDefaultModels(ctx, { projectId }),
    ]);
    const workflows = saved.filter(({ hiddenBy }) => hiddenBy === null).map(toListed);
    const runs = page.runs.map(({ id, url, workflow, status }) => ({ id, url, workflow, status }));
    const runLines = runs.map(
      (run) => `${run.id} ${JSON.stringify(run.workflow)}: ${describeStatus(run.status)}`,
    );
    const measurable = files.map(
      ({ name, kind, path, error }) =>
        `${JSON.stringify(name)} (${kind ?? `INVALID. ${oneLine(error?.message ?? "")}`}, ${oneLine(path)})`,
    );
    const sections = [
      markAsData("Saved workflows", workflows.map(describeWorkflow).join("\n")),
      ...(files.length === 0 ? [] : [markAsData("For workflow_measure", measurable.join("\n"))]),
      runs.length === 0 ? "The project has no runs yet." : markAsData("Latest runs", runLines.join("\n")),
      models,
      ...(defaultModels.length > 0
        ? [markAsData("Proven default models, by workflow", defaultModels.map(describeDefault).join("\n"))]
        : []),
    ];
    return {
      text: sections.join("\n\n"),
      data: { workflows, measurable: files, runs, models, defaultModels },
    };
  },
});

type Listed = Omit<LibraryEntry, "hiddenBy">;

function toListed({ name, description, whenToUse, origin, path, error }: LibraryEntry): Listed {
  const short = (text: string | null): string | null => text && oneLine(text);
  return { name, description: short(description), whenToUse: short(whenToUse), origin, path, error };
}

function describeWorkflow({ name, description, whenToUse, origin, path, error }: Listed): string {
  const about = error ? `INVALID. ${oneLine(error.message)}` : [description, whenToUse].join(" ").trim();
  return `${JSON.stringify(name)} (${origin}, ${oneLine(path)}): ${about}`;
}

function describeDefault({ subject, phaseModels, stale }: AdoptedModels): string {
  return `${JSON.stringify(subject)}: ${JSON.stringify(phaseModels)}${stale === null ? "" : ` STALE. ${oneLine(stale)}`}`;
}
