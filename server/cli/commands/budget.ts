import type { Command } from "commander";
import { plain, printAnswer, table } from "@/server/cli/output";
import { amount } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { formatUsd } from "@/server/core/text/format";
import {
  type BudgetScope,
  type BudgetView,
  DEFAULT_WARN_AT_PERCENT,
  describeBudget,
} from "@/server/core/usage/budget-view";

const PERSON = ["--person <email>", "for this member, in all projects (default: for the project)"] as const;

interface Flags {
  person?: string;
  warnAt?: number;
}

export function register(program: Command): void {
  const group = program.command("budget").description("limit what a project or a person spends each month");
  group
    .command("set")
    .description("set a monthly budget")
    .argument("<usd>", "for each calendar month, in UTC", amount)
    .option(...PERSON)
    .option("--warn-at <percent>", `warn from this share on (default: ${DEFAULT_WARN_AT_PERCENT})`, (text) =>
      amount(text.replace(/%$/, "")),
    )
    .action((monthlyUsd: number, flags: Flags, command: Command) =>
      withSession(command, {}, async (session) => {
        const limits = { monthlyUsd, warnAtPercent: flags.warnAt };
        const budget = await session.api.usage.setBudget({ ...(await holderOf(session, flags)), ...limits });
        printAnswer(budget, () => `${plain(describeBudget(budget))}.`);
      }),
    );
  group
    .command("list")
    .description("list the budgets, with what this month has spent")
    .action((_flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const budgets = await api.usage.budgets();
        printAnswer(budgets, () => budgetTable(budgets));
      }),
    );
  group
    .command("remove")
    .description("remove a monthly budget")
    .option(...PERSON)
    .action((flags: Flags, command: Command) =>
      withSession(command, {}, async (session) => {
        const { id, name } = await session.api.usage.removeBudget(await holderOf(session, flags));
        printAnswer({ id, removed: true }, () => `Removed the monthly budget of ${plain(name)}.`);
      }),
    );
}

async function holderOf(
  session: Session,
  { person }: Flags,
): Promise<{ scope: BudgetScope; holder: string }> {
  return person === undefined
    ? { scope: "project", holder: await session.projectId() }
    : { scope: "person", holder: person };
}

function budgetTable(budgets: BudgetView[]): string {
  if (budgets.length === 0) return "No budgets yet. Set one with: muster budget set <usd>";
  const rows = budgets.map(({ scope, name, spentUsd, monthlyUsd, warnAtPercent, state }) => [
    ...[scope, name, formatUsd(spentUsd), formatUsd(monthlyUsd), `${warnAtPercent}%`, state],
  ]);
  return table([["FOR", "NAME", "SPENT", "BUDGET", "WARNS AT", "STATE"], ...rows]);
}
