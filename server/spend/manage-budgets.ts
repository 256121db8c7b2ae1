import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { requirePerson } from "@/server/core/team/actor";
import { formatUsd } from "@/server/core/text/format";
import { BUDGET_SCOPES, type BudgetView, DEFAULT_WARN_AT_PERCENT } from "@/server/core/usage/budget-view";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { recordAudit } from "@/server/team/audit";
import { UNREGISTERED_OWNER } from "@/server/team/owner";
import { readBudget } from "./budgets";

const AMOUNT = "Give an amount from $0.01 to $1,000,000,000.";
const PERCENT = "Give a whole percentage from 1 to 99.";

const holderSchema = z.object({
  scope: z.enum(BUDGET_SCOPES),
  /** A project's id or slug, or a member's id, email address or name. */
  holder: z.string().regex(/^[^\0]{1,320}$/, "Name a project or a member."),
});

const budgetSchema = holderSchema.extend({
  monthlyUsd: z.number(AMOUNT).min(0.01, AMOUNT).max(1e9, AMOUNT),
  /** Left out, it stays as it is. */
  warnAtPercent: z.int(PERCENT).min(1, PERCENT).max(99, PERCENT).optional(),
});

type Holder = z.infer<typeof holderSchema>;

export async function setBudget(ctx: Context, input: z.input<typeof budgetSchema>): Promise<BudgetView> {
  requirePerson(ctx.actor, "admin", "set a budget");
  const { monthlyUsd, warnAtPercent: givenPercent, ...holder } = validate(budgetSchema, input);
  const { scope } = holder;
  const { id, name } = await findHolder(ctx, holder);
  return ctx.db.$transaction(async (tx) => {
    const where = { subjectId: id };
    const before = await tx.budget.findUnique({ where });
    const warnAtPercent = givenPercent ?? before?.warnAtPercent ?? DEFAULT_WARN_AT_PERCENT;
    const limits = { monthlyUsd, warnAtPercent };
    // Another amount has thresholds that nobody has been told of.
    const update = before?.monthlyUsd === monthlyUsd ? limits : { ...limits, alertedPercent: 0 };
    await tx.budget.upsert({ where, create: { ...where, scope, ...limits }, update });
    const detail = `set the monthly budget of ${name} to ${formatUsd(monthlyUsd)}, with a warning at ${warnAtPercent}%`;
    await recordAudit(tx, ctx.actor, { action: "budget.set", detail, ...subjectOf(scope, id) });
    return readBudget(tx, { scope, id, name, ...limits });
  });
}

export async function removeBudget(ctx: Context, input: Holder): Promise<{ id: string; name: string }> {
  requirePerson(ctx.actor, "admin", "remove a budget");
  const holder = validate(holderSchema, input);
  const { id, name } = await findHolder(ctx, holder);
  await ctx.db.$transaction(async (tx) => {
    const { count } = await tx.budget.deleteMany({ where: { subjectId: id } });
    if (count === 0) throw new MusterError("not-found", `${name} has no monthly budget.`);
    const detail = `removed the monthly budget of ${name}`;
    await recordAudit(tx, ctx.actor, { action: "budget.remove", detail, ...subjectOf(holder.scope, id) });
  });
  return { id, name };
}

function subjectOf(scope: Holder["scope"], id: string): { projectId: string } | { subjectId: string } {
  return scope === "project" ? { projectId: id } : { subjectId: id };
}

async function findHolder({ db }: Context, { scope, holder }: Holder): Promise<{ id: string; name: string }> {
  if (scope === "project") return findProject(db, holder);
  const users = await db.user.findMany({ select: { id: true, name: true, email: true } });
  const people = users.length > 0 ? users : [{ ...UNREGISTERED_OWNER, email: "" }];
  const isNamed = (text: string): boolean =>
    text !== "" && text.toLowerCase() === holder.trim().toLowerCase();
  const exact = people.filter(({ id, email }) => isNamed(id) || isNamed(email));
  const [person, other] = exact.length > 0 ? exact : people.filter(({ name }) => isNamed(name));
  if (other)
    throw new MusterError("invalid-input", `Several members are called "${holder}". Give an email address.`);
  if (person) return person;
  const remedy =
    users.length > 0 ? "Give a member's email address." : 'Until someone signs in there is only "owner".';
  throw new MusterError("not-found", `There is no member "${holder}". ${remedy}`);
}
