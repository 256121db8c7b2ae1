import type { Command } from "commander";
import { printAnswer, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { truncate } from "@/server/core/text/text";
import type { ListedAgent } from "@/server/runs/list-agents";

const ANSWER_LENGTH = 60;

export function register(program: Command): void {
  program
    .command("agents")
    .description("list a run's agents and their answers, which --json gives whole")
    .argument("<run>", "the run's id")
    .action((id: string, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const agents: ListedAgent[] = [];
        while (true) {
          const page = await api.runs.agents({ id, offset: agents.length });
          agents.push(...page.agents);
          if (page.agents.length === 0 || agents.length >= page.total) break;
        }
        printAnswer(agents, () => (agents.length === 0 ? "This run has no agents." : agentsTable(agents)));
      }),
    );
}

function agentsTable(agents: ListedAgent[]): string {
  const rows = agents.map(({ id, phase, label, status, reused, model, answer, error, whyRan }) => {
    const text = typeof answer === "string" ? answer : JSON.stringify(answer);
    const outcome = truncate(status === "answered" ? text : (error ?? ""), ANSWER_LENGTH);
    return [id, phase, label, reused ? "reused" : status, model ?? "", outcome, whyRan ?? ""];
  });
  const why = agents.some(({ whyRan }) => whyRan !== null) ? "WHY IT RAN" : "";
  return table([["ID", "PHASE", "LABEL", "STATUS", "MODEL", "ANSWER", why], ...rows]);
}
