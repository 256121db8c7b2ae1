import { z } from "zod";
import { isMusterError, MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import { contentHash } from "@/server/core/runs/replay-key";
import { DAY_MS } from "@/server/core/time";
import { validate } from "@/server/core/validate";
import type { WorkKind } from "@/server/core/work/work-kind";
import { checkArgs } from "@/server/definitions/scripts/args";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import type { Call } from "./operation";
import { isStored } from "./work-operations";

export const idempotencyKeySchema = z
  .string()
  .regex(/^[ -~]{1,255}$/, "Idempotency-Key must be 1 to 255 printable ASCII characters, such as a UUID.");

/**
 * Calls `propose` unless an earlier request with the same key has stored its work. The key fixes the work's id
 * first, so of two requests at once only one can store it, and a crash between the two steps loses nothing.
 */
export async function proposeOnce(
  ctx: Context,
  kind: WorkKind,
  { input, idempotencyKey }: Call<{ args?: Json }>,
  propose: (id: string) => Promise<unknown>,
): Promise<{ id: string; isRepeat: boolean }> {
  if (idempotencyKey === null) {
    const id = newId(kind);
    await propose(id);
    return { id, isRepeat: false };
  }
  const { db } = ctx;
  const name = { personId: ctx.actor.id, key: validate(idempotencyKeySchema, idempotencyKey) };
  checkArgs(input.args);
  const requestHash = contentHash([kind, input]);
  await db.idempotencyKey.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - DAY_MS) } } });
  const claim = await db.idempotencyKey.upsert({
    where: { personId_key: name },
    create: { ...name, requestHash, workId: newId(kind) },
    // An update that changes nothing makes this one statement, which two requests cannot interleave.
    update: name,
  });
  if (claim.requestHash !== requestHash)
    throw new MusterError("conflict", "This Idempotency-Key was used for another request. Send a new key.");

  const id = claim.workId;
  if (await isStored(ctx, kind, id)) return { id, isRepeat: true };
  try {
    await propose(id);
    return { id, isRepeat: false };
  } catch (error) {
    if (await isStored(ctx, kind, id)) return { id, isRepeat: true };
    // A refused request started nothing, so its key is free for the corrected one.
    if (isMusterError(error)) await db.idempotencyKey.deleteMany({ where: { ...name, workId: id } });
    throw error;
  }
}
