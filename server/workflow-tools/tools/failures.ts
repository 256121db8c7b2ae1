import { z } from "zod";
import type { RoadmapEntry } from "@/server/core/categories/roadmap";
import { kindOf } from "@/server/core/work/work-kind";
import { categorizeRun } from "@/server/measurements/categorize-run";
import { readFailures, roadmapOf } from "@/server/measurements/read-measurement";
import { describeRoadmap } from "@/server/measurements/report-measurement";
import { markAsData } from "@/server/runs/run-report";
import { defineTool, idInput, type ToolAnswer } from "@/server/workflow-tools/define-tool";
import { chooseMeasurement, workflowInput } from "@/server/workflow-tools/measurement-answer";
import { findWork } from "@/server/workflow-tools/work";
import { imageTypeOf, MAX_IMAGE_BYTES } from "@/server/core/agents/images";
import { MAX_OUTPUT_LENGTH } from "@/server/core/agents/tool-declarations";
import { MAX_RUNS } from "@/server/core/measurements/measurement-options";
import { truncate } from "@/server/core/text/text";
import { findArtifact, kindOfContent } from "@/server/measurements/artifacts";

const GROUPS_PER_CATEGORY = 5;
const EXAMPLES = 4;

export const failuresTool = defineTool({
  name: "workflow_failures",
  title: "Read why a workflow failed",
  effect: "reads",
  description:
    "Says why a measurement's trials or a run's agents failed: categories, the commonest first, each with its evidence and how to repair it. For a measurement it also quotes the output of a few failed trials and names their artifacts, such as screenshots. Give id, or name for a workflow's latest measurement.",
  input: z.object({
    id: idInput.describe("A measurement's or a run's id").optional(),
    name: workflowInput.optional(),
    artifact: z
      .object({ trial: z.int().min(1).max(MAX_RUNS), name: z.string().max(1000) })
      .optional()
      .describe("Show this image or text file of a trial, in place of the failures"),
  }),

  async run(ctx, scope, given) {
    if (given.id !== undefined && kindOf(given.id) === "run") {
      await findWork(ctx, scope, given.id);
      return describeFailures(given.id, (await categorizeRun(ctx, { id: given.id })).roadmap, []);
    }
    const id = await chooseMeasurement(ctx, scope, given);
    if (given.artifact) {
      const { trial, name } = given.artifact;
      return showArtifact(name, await findArtifact(ctx.db, { measurementId: id, index: trial, name }));
    }
    const failures = await readFailures(ctx, { id });
    const roadmap = roadmapOf(failures);
    const examples = roadmap.slice(0, EXAMPLES).flatMap(({ category, groups }) => {
      const trial = failures.find(({ index }) => index === groups[0]?.failures[0]?.index);
      return trial?.output
        ? [
            {
              category,
              index: trial.index,
              runId: trial.runId,
              output: trial.output,
              artifacts: trial.artifacts,
            },
          ]
        : [];
    });
    return describeFailures(id, roadmap, examples);
  },
});

function showArtifact(name: string, content: Buffer): ToolAnswer {
  const mediaType = imageTypeOf(content);
  if (mediaType && content.length <= MAX_IMAGE_BYTES)
    return { text: markAsData("An image", name), images: [{ mediaType, data: content.toString("base64") }] };
  if (kindOfContent(content) === "text")
    return { text: markAsData("The file", truncate(content.toString(), MAX_OUTPUT_LENGTH)) };
  return {
    text: 'It is too large an image, or no text. A person can save it with "muster artifacts --out".',
  };
}

function describeFailures(
  id: string,
  roadmap: RoadmapEntry<{ evidence: string; detail: string | null }>[],
  examples: { category: string; index: number; output: string; artifacts: string[] }[],
): ToolAnswer {
  const quoted = examples.flatMap(({ category, index, output, artifacts }) => [
    markAsData(`Output of trial ${index}, ${category}`, output),
    ...(artifacts.length === 0 ? [] : [markAsData(`Artifacts of trial ${index}`, artifacts.join("\n"))]),
  ]);
  const bounded = roadmap.map(({ groups, ...entry }) => ({
    ...entry,
    groups: groups.slice(0, GROUPS_PER_CATEGORY).map(({ failures }) => ({
      count: failures.length,
      evidence: failures[0]?.evidence,
      detail: failures[0]?.detail,
    })),
  }));
  return {
    text: [...describeRoadmap(roadmap), ...quoted].join("\n\n") || `${id} has no failure on record.`,
    data: { id, roadmap: bounded, examples },
  };
}
