import type { AnyNode } from "acorn";
import type { Script } from "@/server/core/runs/script-protocol";
import { globalUses } from "@/server/definitions/scripts/global-uses";
import { KEEP_STYLE_COMMENT, readScript } from "@/server/definitions/scripts/read-script";
import { listNodes, parseScript, type Visit } from "@/server/definitions/scripts/syntax";

/**
 * The script as it must be written to `path` to behave as it does now. Lying in .openchamber/workflows makes a
 * script OpenChamber's, so one that could tell the difference gets a last line that prevents it.
 */
export function keepStyleAt(script: Script, path: string): Script {
  const moved = readScript(script.source, { path });
  if (moved.style === script.style || !dependsOnStyle(script)) return moved;
  return readScript(`${script.source.replace(/\n?$/, "\n")}${KEEP_STYLE_COMMENT}\n`, { path });
}

/** The styles differ in `args` with no input, and in what follows a stage that gives `undefined`. */
function dependsOnStyle({ source }: Script): boolean {
  const visits = listNodes(parseScript(source).body.slice(1));
  return (
    !globalUses(visits, "args").every(treatsNoInputAsEmpty) ||
    !globalUses(visits, "pipeline").every(hasOnlyAgentStages)
  );
}

function treatsNoInputAsEmpty({ parent, key }: Visit): boolean {
  const outer = parent?.node;
  if (outer?.type === "MemberExpression") return key === "object" && outer.optional;
  if (outer?.type !== "LogicalExpression" || key !== "left" || outer.operator === "&&") return false;
  return outer.right.type === "ObjectExpression" && outer.right.properties.length === 0;
}

function hasOnlyAgentStages({ parent, key }: Visit): boolean {
  if (parent?.node.type !== "CallExpression" || key !== "callee") return false;
  const [items, ...stages] = parent.node.arguments;
  return items?.type !== "SpreadElement" && stages.every(isAgentStage);
}

function isAgentStage(stage: AnyNode): boolean {
  if (stage.type !== "ArrowFunctionExpression" || stage.body.type !== "CallExpression") return false;
  return stage.body.callee.type === "Identifier" && stage.body.callee.name === "agent";
}
