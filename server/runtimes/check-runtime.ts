import { type OutsideRuntime, PROGRAMS } from "@/server/core/agents/runtimes";
import type { ModelCatalog } from "@/server/models/catalog";
import type { Environment } from "@/server/platform/environment";
import { findProgram } from "./find-program";
import { handModel } from "./runtime-model";
import { type Demands, supportWarnings } from "./support";

export interface RuntimeCheck {
  /** Why the work cannot start. */
  blocker: string | null;
  warnings: string[];
}

export interface RuntimeUse extends Pick<Demands, "access" | "grants"> {
  runtime: OutsideRuntime;
  /** Null stands for the program's own default. */
  models: (string | null)[];
}

/** What an approver must know about running agents on an installed program. */
export async function checkRuntime(
  env: Environment,
  catalog: ModelCatalog,
  use: RuntimeUse,
): Promise<RuntimeCheck> {
  const { runtime } = use;
  const named = [...new Set(use.models)].filter((model) => model !== null);
  const results = named.map((model) => ({ model, ...handModel(catalog, runtime, model) }));
  const handed = results.flatMap((result) => ("problem" in result ? [] : [result]));
  const problems = results.flatMap((result) => ("problem" in result ? [result.problem] : []));
  const hasCeiling = handed.some(({ provider }) => provider !== null && provider.ceiling !== null);
  const isPriceOpen = use.models.includes(null) || handed.some(({ provider }) => provider === null);
  return {
    blocker: (await findProgram(env, runtime)).problem ?? problems[0] ?? null,
    warnings: [
      ...handed.flatMap(({ warning }) => warning ?? []),
      ...handed.flatMap(({ model, provider }) =>
        provider && !catalog.isPriced(model) ? unpricedWarning(model) : [],
      ),
      ...(isPriceOpen ? [ownSignIn(runtime)] : []),
      ...supportWarnings(runtime, { ...use, hasCeiling }),
    ],
  };
}

export function unpricedWarning(model: string): string {
  return `${model} has no price, so the cost cap cannot bind it. Set one in Settings or with "muster price set".`;
}

function ownSignIn(runtime: OutsideRuntime): string {
  return `${PROGRAMS[runtime].label} uses its own sign-in. Costs are counted at list prices, and the cost cap binds only models that have one.`;
}
