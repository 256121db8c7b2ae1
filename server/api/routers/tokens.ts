import { byId, procedure, router } from "@/server/api/trpc";
import { createToken, listTokens, newTokenSchema, revokeToken } from "@/server/team/tokens";

export const tokensRouter = router({
  list: procedure.query(({ ctx }) => listTokens(ctx)),
  create: procedure.input(newTokenSchema).mutation(({ ctx, input }) => createToken(ctx, input)),
  revoke: procedure.input(byId).mutation(({ ctx, input }) => revokeToken(ctx, input)),
});
