import type { Command } from "commander";
import { printAnswer, table } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";
import { type Finding, placeOf } from "@/server/core/findings/finding";
import { truncate } from "@/server/core/text/text";

const TITLE_LENGTH = 100;

export function register(program: Command): void {
  const add = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument("<run>", "its id, or the address of its page", idOf);

  add("findings", "list a run's findings: new, still open, dismissed and fixed").action(
    (id: string, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const findings = (await api.findings.list({ id }))?.findings ?? [];
        printAnswer(findings, () =>
          findings.length === 0 ? "This run has no findings." : findingsTable(findings),
        );
      }),
  );
  add("dismiss", "set a finding aside for all runs of its workflow")
    .argument("<finding>", 'its id, from "muster findings"')
    .requiredOption("--reason <text>", "why it needs no fix")
    .action((id: string, findingId: string, { reason }: { reason: string }, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        await api.findings.dismiss({ id, findingId, reason });
        printAnswer(
          { id: findingId, dismissed: true },
          () => `Dismissed. To undo it: muster reopen ${id} ${findingId}`,
        );
      }),
    );
  add("reopen", "take back a finding's dismissal")
    .argument("<finding>", 'its id, from "muster findings"')
    .action((id: string, findingId: string, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        await api.findings.reopen({ id, findingId });
        printAnswer({ id: findingId, dismissed: false }, () => "Reopened.");
      }),
    );
}

function findingsTable(findings: Finding[]): string {
  const rows = findings.map((finding) => [
    ...[finding.id, finding.state, finding.severity ?? "unrated"],
    ...[truncate(placeOf(finding), TITLE_LENGTH), truncate(finding.title, TITLE_LENGTH)],
  ]);
  return table([["ID", "STATE", "SEVERITY", "WHERE", "FINDING"], ...rows]);
}
