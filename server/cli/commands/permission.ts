import type { Command } from "commander";
import { plain, printAnswer } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import type { PermissionRequestView } from "@/server/permissions/permission-requests";

const ANSWERS = [
  { verb: "allow", isAllowed: true, description: "let one call of an agent go ahead", done: "Allowed" },
  { verb: "deny", isAllowed: false, description: "refuse it, after which the agent goes on", done: "Denied" },
];

export function register(program: Command): void {
  const permission = program
    .command("permission")
    .description("answer an agent that asks for more than its plan allows");
  permission
    .command("list")
    .description("list the open requests of every project, oldest first")
    .action((_flags: unknown, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const requests = await api.runtimes.permissionRequests();
        printAnswer(requests, () => requests.map(describeRequest).join("\n\n") || "No agent is asking.");
      }),
    );
  for (const { verb, isAllowed, description, done } of ANSWERS) {
    permission
      .command(verb)
      .description(description)
      .argument("<id>", "as `muster permission list` shows it")
      .action((id: string, _flags: unknown, command: Command) =>
        withSession(command, {}, async ({ api }) => {
          await api.runtimes.decidePermission({ id, isAllowed });
          printAnswer({ id, isAllowed }, () => `${done} ${id}.`);
        }),
      );
  }
}

function describeRequest({ id, agent, subject, action, detail, deadline }: PermissionRequestView): string {
  const asks = `${agent} in ${subject.title} asks to use ${action}`.replace(/\s+/g, " ");
  const heading = `${id}: ${asks}, until ${new Date(deadline).toLocaleTimeString()}`;
  return plain(`${heading}\n${detail.replace(/^/gm, "  ")}`);
}
