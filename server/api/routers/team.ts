import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { ROLES } from "@/server/core/team/actor";
import {
  createRecoveryLink,
  invitationSchema,
  inviteMember,
  listInvitations,
  revokeInvitation,
} from "@/server/team/access-links";
import { emailSchema } from "@/server/team/account-schemas";
import { listAudit } from "@/server/team/list-audit";
import { changeRole, listMembers, removeMember } from "@/server/team/members";

export const teamRouter = router({
  me: procedure.query(({ ctx }) => ctx.actor),
  members: procedure.query(({ ctx }) => listMembers(ctx)),
  changeRole: procedure
    .input(byId.extend({ role: z.enum(ROLES) }))
    .mutation(({ ctx, input }) => changeRole(ctx, input)),
  removeMember: procedure.input(byId).mutation(({ ctx, input }) => removeMember(ctx, input)),
  recover: procedure
    .input(z.object({ email: emailSchema.optional() }))
    .mutation(({ ctx, input }) => createRecoveryLink(ctx, input)),
  invitations: procedure.query(({ ctx }) => listInvitations(ctx)),
  invite: procedure.input(invitationSchema).mutation(({ ctx, input }) => inviteMember(ctx, input)),
  revokeInvitation: procedure.input(byId).mutation(({ ctx, input }) => revokeInvitation(ctx, input)),
  audit: procedure
    .input(z.object({ projectId: idSchema.optional(), cursor: idSchema.nullish() }))
    .query(({ ctx, input }) => listAudit(ctx, input)),
});
