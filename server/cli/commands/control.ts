import type { Command } from "commander";
import { plain, printAnswer } from "@/server/cli/output";
import { type Session, withSession } from "@/server/cli/session";
import { commandsFor, idOf } from "@/server/cli/work";
import { kindOf } from "@/server/core/work/work-kind";

const CHANGES = {
  approve: "approve a plan, for a worker to run",
  decline: "decline a plan",
  stop: "stop work early, keeping its answers",
} as const;

/** The commands that take nothing but an id. */
export function register(program: Command): void {
  const add = (
    name: string,
    description: string,
    act: (session: Session, id: string) => Promise<void>,
  ): void => {
    program
      .command(name)
      .description(description)
      .argument("<id>", "its id, or the address of its page", idOf)
      .action((id: string, _flags: object, command: Command) =>
        withSession(command, {}, (session) => act(session, id)),
      );
  };

  add("show", "show where work stands, with its result", (session, id) => commandsFor(id).show(session, id));
  add("wait", "wait for work to end, doing it here if no worker does", (session, id) =>
    commandsFor(id).wait(session, id, { isOnlooker: true }),
  );
  for (const verb of ["approve", "decline", "stop"] as const) {
    add(verb, CHANGES[verb], async (session, id) => {
      await session.api[`${kindOf(id) ?? "run"}s`][verb]({ id });
      await commandsFor(id).show(session, id);
    });
  }
  add("delete", "delete an ended run; its agents' conversations stay", async ({ api }, id) => {
    const run = await api.runs.delete({ id });
    printAnswer(
      run,
      () => `Deleted this run of ${plain(run.workflow)}. Its conversations stay at ${run.url}`,
    );
  });
}
