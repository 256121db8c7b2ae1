import { NO_USAGE, roundUsd } from "@/server/core/agents/usage";
import type { PriceList } from "@/server/models/prices";
import type { CallCost } from "@/server/spend/read-spend";

/** Until a model's first bill, a call is taken to write this much, and to cost no less than this. */
const ASSUMED_OUTPUT_TOKENS = 4000;
const LEAST_ASSUMED_USD = 0.1;
/** One dear call counts for this much less after each cheaper one. */
const FADING = 0.9;
const SAMPLE_TOKENS = 10_000;

/** What the next call of one model will cost. It errs high: that only makes a call near a cap wait. */
export class CallEstimate {
  private readonly usdPerPromptToken: number;
  private readonly assumed: { outputUsd: number; leastUsd: number };

  /** @param model Null when an outside program chooses it. */
  constructor(
    prices: PriceList,
    model: string | null,
    private known: CallCost | null,
  ) {
    const listed = (tokens: object): number | null =>
      model === null ? null : prices.costOf(model, { ...NO_USAGE, ...tokens });
    const [promptUsd, outputUsd] = [
      listed({ inputTokens: SAMPLE_TOKENS }),
      listed({ outputTokens: ASSUMED_OUTPUT_TOKENS }),
    ];
    const isFree = model !== null && (!prices.isPriced(model) || (promptUsd === 0 && outputUsd === 0));
    this.usdPerPromptToken = (promptUsd ?? 0) / SAMPLE_TOKENS;
    this.assumed = { outputUsd: outputUsd ?? 0, leastUsd: isFree ? 0 : LEAST_ASSUMED_USD };
  }

  usdFor(promptTokens: number): number {
    const { known, assumed, usdPerPromptToken } = this;
    return roundUsd(
      known
        ? known.costUsd + Math.max(0, promptTokens - known.promptTokens) * usdPerPromptToken
        : Math.max(assumed.leastUsd, assumed.outputUsd + promptTokens * usdPerPromptToken),
    );
  }

  learn(call: CallCost): void {
    const { known } = this;
    const fadedUsd = (known?.costUsd ?? 0) * FADING;
    this.known = known && fadedUsd > call.costUsd ? { ...known, costUsd: fadedUsd } : call;
  }
}
