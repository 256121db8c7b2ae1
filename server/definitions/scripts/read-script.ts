import { createHash } from "node:crypto";
import type { AnyNode } from "acorn";
import { MusterError } from "@/server/core/errors";
import type { Script, WorkflowRef } from "@/server/core/runs/script-protocol";
import { STEP_KINDS, type StepKind } from "@/server/core/runs/steps";
import { normalizeFileText } from "@/server/core/text/text";
import { globalUses } from "./global-uses";
import { formatBytes, MAX_SCRIPT_BYTES } from "./limits";
import { findLineMarks } from "./line-marks";
import { readMeta } from "./read-meta";
import { findWarnings } from "./script-warnings";
import { invalidScript, listNodes, literalText, parseScript, propertyName, type Visit } from "./syntax";

const OPENCHAMBER_FOLDER = /(^|[\\/])\.openchamber[\\/]workflows[\\/]/i;

/** On a line of its own, this keeps a script's folder from deciding its style. */
export const KEEP_STYLE_COMMENT = "// muster: keep Claude Code style";

/** Checks a script without running it. `path` only helps to tell which tool it was written for. */
export function readScript(text: string, options: { path?: string } = {}): Script {
  const source = normalizeFileText(text).toWellFormed();
  checkScriptSize(Buffer.byteLength(source));
  const program = parseScript(source);
  const visits = listNodes(program.body.slice(1));
  // An import above meta is the more useful thing to point out.
  if (program.body[0]?.type === "ImportDeclaration") refuseModuleSyntax(source, program.body[0]);
  const { meta, hasStringPhases, end } = readMeta(source, program);
  for (const { node } of visits) refuseModuleSyntax(source, node);

  const isPlacedAsOpenChamber =
    OPENCHAMBER_FOLDER.test(options.path ?? "") && !source.split("\n").includes(KEEP_STYLE_COMMENT);
  const isOpenChamber = hasStringPhases || isPlacedAsOpenChamber || assumesArgs(visits);
  return {
    source,
    hash: createHash("sha256").update(source).digest("hex"),
    bodyOffset: end,
    meta,
    style: isOpenChamber ? "openchamber" : "claude-code",
    warnings: findWarnings(source, visits, meta),
    marks: findLineMarks(visits),
    children: literalChildren(visits),
    steps: STEP_KINDS.filter((name) => usesStep(visits, name)),
  };
}

function checkScriptSize(bytes: number): void {
  if (bytes <= MAX_SCRIPT_BYTES) return;
  throw new MusterError(
    "too-large",
    `The script is ${formatBytes(bytes)}, over the limit of ${formatBytes(MAX_SCRIPT_BYTES)}. Move data into args, or into files that agents read.`,
  );
}

function refuseModuleSyntax(source: string, node: AnyNode): void {
  if (node.type.startsWith("Import") || (node.type === "MetaProperty" && node.meta.name === "import")) {
    const message =
      "a script cannot import. agent, parallel, pipeline, phase, log, args, budget, workflow, shell, glob and ask are globals; leave the rest to an agent.";
    throw invalidScript(source, node.start, message);
  }
  if (node.type.startsWith("Export")) {
    const message = "only meta can be exported. Write the steps at the top level, and `return` the result.";
    throw invalidScript(source, node.start, message);
  }
}

/** A script that assigns the name on `globalThis` has its own meaning for it. */
function usesStep(visits: Visit[], name: StepKind): boolean {
  const isAssigned = visits.some(({ node }) => {
    if (node.type !== "AssignmentExpression") return false;
    const { left } = node;
    if (left.type !== "MemberExpression") return false;
    const isOnGlobal = left.object.type === "Identifier" && left.object.name === "globalThis";
    return isOnGlobal && propertyName(left.property, left.computed) === name;
  });
  return !isAssigned && globalUses(visits, name).length > 0;
}

/** OpenChamber always passes an object, so its scripts read from `args` without first checking it. */
function assumesArgs(visits: Visit[]): boolean {
  const uses = globalUses(visits, "args");
  return uses.length > 0 && uses.every(isUnguardedRead);
}

function isUnguardedRead({ parent, key }: Visit): boolean {
  const outer = parent?.node;
  if (outer?.type === "MemberExpression") return key === "object" && !outer.optional;
  if (outer?.type === "VariableDeclarator") return outer.id.type === "ObjectPattern";
  return outer?.type === "AssignmentExpression" && outer.left.type === "ObjectPattern";
}

function literalChildren(visits: Visit[]): WorkflowRef[] {
  const refs = globalUses(visits, "workflow").flatMap(({ parent, key }) =>
    parent?.node.type === "CallExpression" && key === "callee" ? literalRef(parent.node.arguments[0]) : [],
  );
  return [...new Map(refs.map((ref) => [JSON.stringify(ref), ref])).values()];
}

function literalRef(node: AnyNode | undefined): WorkflowRef[] {
  const name = literalText(node);
  if (name) return [{ name }];
  if (node?.type !== "ObjectExpression") return [];
  return node.properties.flatMap((property): WorkflowRef[] => {
    if (property.type !== "Property") return [];
    const key = propertyName(property.key, property.computed);
    const text = literalText(property.value);
    if (!text) return [];
    return key === "scriptPath" ? [{ scriptPath: text }] : key === "name" ? [{ name: text }] : [];
  });
}
