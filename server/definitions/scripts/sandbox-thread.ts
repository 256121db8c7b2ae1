import { createRequire } from "node:module";
import { parentPort, workerData } from "node:worker_threads";
import { errorMessage } from "@/server/core/errors";
import type { JsonSchema } from "@/server/core/json";
import { startBusyStopwatch } from "@/server/platform/awake-time";
import type { ThreadCommand, ThreadData } from "./sandbox";
import { type AjvModules, createSchemaCompiler } from "./schema-compiler";
import { startEngine } from "./script-engine";
import { ScriptMachine } from "./script-machine";
import { ScriptState } from "./script-state";

const require = createRequire(import.meta.url);
let readBusyMs = startBusyStopwatch();
let loadingMs = 0;

/** Only when a schema appears, since Ajv takes longer to load than the engine. `agent()` cannot wait for an import. */
function loadAjv(): AjvModules {
  const startedAt = readBusyMs();
  const modules = {
    Ajv: require("ajv/dist/2020.js") as unknown,
    addFormats: require("ajv-formats") as unknown,
  };
  loadingMs += readBusyMs() - startedAt;
  return modules as AjvModules;
}

const compileSchema = createSchemaCompiler(loadAjv);

function findSchemaProblem(schema: JsonSchema): string | null {
  try {
    compileSchema(schema);
    return null;
  } catch (error) {
    return errorMessage(error);
  }
}

const { tokenBudget, limits } = workerData as ThreadData;
const state = new ScriptState(limits, tokenBudget, findSchemaProblem);
const machine = new ScriptMachine(await startEngine(limits), state, tokenBudget, limits, {
  now: () => readBusyMs() - loadingMs,
  onEffects: (effects) => parentPort?.postMessage(effects),
  onStep: (step) => parentPort?.postMessage(step),
});

parentPort?.on("message", (command: ThreadCommand) => {
  readBusyMs = startBusyStopwatch();
  if (command.type === "start") machine.start(command.input);
  else machine.release(command.ticket, command.release, command.spentTokens);
});
