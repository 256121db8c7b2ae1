import { hashPassword } from "better-auth/crypto";
import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { storableText } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Rows, Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Platform } from "@/server/platform/platform";
import { findLink, type LinkTerms, requireUnusedEmail } from "./access-links";
import { emailSchema, nameSchema, passwordSchema } from "./account-schemas";
import { recordAudit } from "./audit";
import { hashBearerSecret } from "./bearer-secret";
import { FIRST_USER_ID, personActor } from "./owner";

const PASSWORD_PROVIDER_ID = "credential";

export const redemptionSchema = z.object({
  secret: z.string().max(200),
  name: nameSchema.optional(),
  email: emailSchema.optional(),
  password: passwordSchema,
});
type Redemption = z.infer<typeof redemptionSchema>;

const newUserSchema = z.object({ name: nameSchema, email: emailSchema });

/** Uses a one-time link: creates its account, or sets a new password. A refusal leaves the link unused. */
export async function redeemLink({ db }: Platform, redemption: Redemption): Promise<{ email: string }> {
  const link = await findLink(db, redemption.secret);
  if (!link) throw spentLink();
  const passwordHash = await hashPassword(redemption.password);
  const { email } = await db.$transaction(async (tx) => {
    const { count } = await tx.accessLink.deleteMany({
      where: { hash: hashBearerSecret(redemption.secret) },
    });
    if (count === 0) throw spentLink();
    if (link.kind === "recovery") return resetPassword(tx, link, passwordHash);
    const details = validate(newUserSchema, { name: redemption.name, email: link.email ?? redemption.email });
    return createUser(tx, link, details, passwordHash);
  });
  return { email };
}

function spentLink(): MusterError {
  return new MusterError("not-found", "This link has been used or has expired. Ask an admin for a new one.");
}

async function createUser(
  tx: Tx,
  { kind, role }: LinkTerms,
  { name, email }: z.infer<typeof newUserSchema>,
  password: string,
): Promise<Rows.User> {
  await requireUnusedEmail(tx, email);
  const isFirst = (await tx.user.count()) === 0;
  if (isFirst && kind !== "setup") {
    throw new MusterError(
      "conflict",
      "The owner has to create their account first. Then this link will work.",
    );
  }
  await tx.accessLink.deleteMany({ where: { kind: "setup" } });
  const id = kind === "setup" ? FIRST_USER_ID : newId("user");
  const user = await tx.user.create({
    data: {
      id,
      name: storableText(name),
      email,
      role,
      signInAccounts: { create: passwordAccount(id, password) },
    },
  });
  const detail = `joined with the ${role} role`;
  await recordAudit(tx, personActor(user), { action: "member.join", detail, subjectId: id });
  return user;
}

function passwordAccount(userId: string, password: string) {
  return { id: newId("account"), providerId: PASSWORD_PROVIDER_ID, accountId: userId, password };
}

async function resetPassword(tx: Tx, link: LinkTerms, password: string): Promise<Rows.User> {
  const user = link.email === null ? null : await tx.user.findUnique({ where: { email: link.email } });
  if (!user) throw spentLink();
  // Someone who joined through the identity provider has no password yet.
  await tx.signInAccount.deleteMany({ where: { userId: user.id, providerId: PASSWORD_PROVIDER_ID } });
  await tx.signInAccount.createMany({ data: { ...passwordAccount(user.id, password), userId: user.id } });
  await tx.signInSession.deleteMany({ where: { userId: user.id } });
  const detail = "set a new password with a reset link";
  await recordAudit(tx, personActor(user), { action: "member.password", detail, subjectId: user.id });
  return user;
}
