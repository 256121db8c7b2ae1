import { workflowMd } from "./measurements";
import type { Respond } from "./model-server";
import { script } from "./runs";

export const PRICES = { "local/small": 1, "local/medium": 5, "local/large": 25 };
export const CHEAPEST = { Find: "local/small", Draft: "local/large", Check: "local/medium" };

export const PIPELINE = script(
  `phase("Find");
const found = await agent("Find it");
phase("Draft");
const draft = await agent("Draft it");
phase("Check");
return [found, draft, await agent("Check it")].join(" ");`,
  { name: "pipeline" },
);

/** A project whose workflow "post" runs a script of three phases. */
export function pipelineProject(sections: Record<string, string> = {}) {
  const criteria = { "Success Criteria": '- Output contains "right right right"' };
  return {
    "post/workflow.md": workflowMd("Script: pipeline", { ...criteria, ...sections }),
    ".claude/workflows/pipeline.js": PIPELINE,
  };
}

/** A dearer model is not always better: the medium one cannot find, and the small one can. */
const ABLE = { Find: ["small", "large"], Draft: ["large"], Check: ["medium", "large"] };

export const threeModels: Respond = ({ prompt, model }) => ({
  text: ABLE[prompt.split(" ")[0]]?.includes(model) ? "right" : "wrong",
  usage: { input: 2000, output: 200 },
});
