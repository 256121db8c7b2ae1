import { z } from "zod";
import { isRecord, type Json } from "@/server/core/json";

export type GivenAnswers = Record<string, Json>;

/** A dry run's answers, by label. Unlike `z.record`, it keeps a label such as `__proto__`. */
export const givenAnswersSchema = z.custom<GivenAnswers>(
  isRecord,
  'Give a JSON object of answers by label, such as {"review": "Looks good"}.',
);
