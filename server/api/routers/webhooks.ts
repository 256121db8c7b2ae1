import { byId, mutationOf, procedure, router } from "@/server/api/trpc";
import { addWebhook, listWebhooks, removeWebhook, testWebhook } from "@/server/webhooks/manage-webhooks";

export const webhooksRouter = router({
  list: procedure.query(({ ctx }) => listWebhooks(ctx)),
  add: mutationOf(addWebhook),
  test: procedure.input(byId).mutation(({ ctx, input }) => testWebhook(ctx, input)),
  remove: procedure.input(byId).mutation(({ ctx, input }) => removeWebhook(ctx, input)),
});
