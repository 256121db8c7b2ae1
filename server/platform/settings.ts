import type { z } from "zod";
import { validate } from "@/server/core/validate";
import { fromStored } from "@/server/core/stored";
import type { Tx } from "./database";

/** A value stored once for the whole installation. Each feature defines its own. */
export interface Setting<Value> {
  read(tx: Tx): Promise<Value>;
  write(tx: Tx, value: Value): Promise<void>;
}

export function defineSetting<Value>(key: string, schema: z.ZodType<Value>, fallback: Value): Setting<Value> {
  return {
    async read(tx) {
      const row = await tx.setting.findUnique({ where: { key } });
      return row ? fromStored(schema, row.valueJson) : fallback;
    },
    async write(tx, value) {
      const valueJson = JSON.stringify(validate(schema, value));
      await tx.setting.upsert({ where: { key }, create: { key, valueJson }, update: { valueJson } });
    },
  };
}
