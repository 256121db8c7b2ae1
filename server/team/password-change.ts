import type { Platform } from "@/server/platform/platform";
import { recordAudit } from "./audit";
import { personActor } from "./owner";

/** Call it once someone has changed their own password. A reset link would otherwise let its holder undo that. */
export async function recordPasswordChange({ db }: Platform, userId: string): Promise<void> {
  await db.$transaction(async (tx) => {
    const user = await tx.user.findUnique({ where: { id: userId } });
    if (!user) return;
    await tx.accessLink.deleteMany({ where: { kind: "recovery", email: user.email } });
    const detail = "changed their password";
    await recordAudit(tx, personActor(user), { action: "member.password", detail, subjectId: userId });
  });
}
