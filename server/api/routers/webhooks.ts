import { byId, mutationOf, procedure, router } from "@/server/api/trpc";
import {
  addWebhook,
  listWebhooks,
  removeWebhook,
  renameWebhook,
  testWebhook,
} from "@/server/webhooks/manage-webhooks";

export const webhooksRouter = router({
  list: procedure.query(({ ctx }) => listWebhooks(ctx)),
  add: mutationOf(addWebhook),
  rename: mutationOf(renameWebhook),
  test: procedure.input(byId).mutation(({ ctx, input }) => testWebhook(ctx, input)),
  remove: procedure.input(byId).mutation(({ ctx, input }) => removeWebhook(ctx, input)),
});
