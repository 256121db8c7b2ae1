import type { Pause } from "@/server/core/agents/agent-outcome";
import type { Tx } from "@/server/platform/database";
import { budgetPause, readBudgets } from "@/server/spend/budgets";
import { payerOfWork } from "@/server/spend/spend-account";
import { mayCommandSpend } from "./daily-cap";
import type { PinnedSubject } from "./pinned-subject";

/** The spent budget, if any, that holds back a trial of a command. Model calls are checked one by one. */
export async function checkCommandBudgets(tx: Tx, subject: PinnedSubject): Promise<Pause | null> {
  if (subject.markdown?.subject.kind !== "shell" || (await tx.budget.count()) === 0) return null;
  const payers = { projectId: subject.project.id, personId: await payerOfWork(tx, subject.id) };
  const spent = (await readBudgets(tx, payers)).find(({ state }) => state === "reached");
  return spent && (await mayCommandSpend(tx, subject)) ? budgetPause(spent) : null;
}
