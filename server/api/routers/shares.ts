import { z } from "zod";
import { idSchema, procedure, router } from "@/server/api/trpc";
import { createShare, listShares, previewShare, revokeShare } from "@/server/shares/share-links";

const subject = z.object({ subjectId: idSchema, baseId: idSchema.nullish() });
const choices = subject.extend({ details: z.boolean().optional() });
const idOrLink = z.string().regex(/^[!-~]{1,2000}$/, "Give a share link, or its id.");

export const sharesRouter = router({
  list: procedure.input(subject.partial().optional()).query(({ ctx, input }) => listShares(ctx, input)),
  preview: procedure
    .input(choices.extend({ item: z.int().min(1).max(999_999_999).optional() }))
    .query(({ ctx, input }) => previewShare(ctx, input)),
  create: procedure
    .input(choices.extend({ expires: z.string().optional() }))
    .mutation(({ ctx, input }) => createShare(ctx, input)),
  revoke: procedure.input(z.object({ id: idOrLink })).mutation(({ ctx, input }) => revokeShare(ctx, input)),
});
