import { type Command, Option } from "commander";
import { applyGate, checkCanGate, failOnOption, type GateFlags } from "@/server/cli/findings-gate";
import { plain, printAnswer } from "@/server/cli/output";
import { type Session, withSession } from "@/server/cli/session";
import { type FormatFlags, showFormatted } from "@/server/cli/show-formatted";
import { commandsFor, idOf } from "@/server/cli/work";
import { kindOf } from "@/server/core/work/work-kind";
import { RUN_FORMATS } from "@/server/findings/export-run";

const CHANGES = {
  approve: "approve a plan, for a worker to run",
  decline: "decline a plan",
  stop: "stop work early, keeping its answers",
} as const;

/** The commands that take an id. */
export function register(program: Command): void {
  const add = (
    name: string,
    description: string,
    act: (session: Session, id: string, flags: { agent?: string } & FormatFlags & GateFlags) => Promise<void>,
  ): Command =>
    program
      .command(name)
      .description(description)
      .argument("<id>", "its id, or the address of its page", idOf)
      .action((id: string, flags: object, command: Command) =>
        withSession(command, {}, (session) => act(session, id, flags)),
      );

  add("show", "show where work stands, with its result", (session, id, flags) =>
    (flags.format ?? flags.table) === undefined
      ? commandsFor(id).show(session, id)
      : showFormatted(session, id, flags),
  )
    .addOption(
      new Option("--format <format>", "write its findings or its result as a document").choices(RUN_FORMATS),
    )
    .option("--table <name>", "with --format csv, the array of objects in the result to write");
  add("wait", "wait for work to end, doing it here if no worker does", async (session, id, flags) => {
    checkCanGate(id, flags);
    await commandsFor(id).wait(session, id, { isOnlooker: true });
    await applyGate(session, id, flags);
  }).addOption(failOnOption());
  for (const verb of ["approve", "decline", "stop"] as const) {
    const command = add(verb, CHANGES[verb], async (session, id, { agent }) => {
      if (agent !== undefined) return stopAgent(session, id, agent);
      await session.api[`${kindOf(id) ?? "run"}s`][verb]({ id });
      await commandsFor(id).show(session, id);
    });
    if (verb === "stop") command.option("--agent <label or id>", "stop only this agent of a run");
  }
  add("delete", "delete an ended run; its agents' conversations stay", async ({ api }, id) => {
    const run = await api.runs.delete({ id });
    printAnswer(
      run,
      () => `Deleted this run of ${plain(run.workflow)}. Its conversations stay at ${run.url}`,
    );
  });
}

async function stopAgent({ api }: Session, id: string, agent: string): Promise<void> {
  const stopped = await api.runs.cancelAgent({ id, agent });
  printAnswer(
    stopped,
    () => `Stopping ${plain(stopped.label)}. The script gets null for it, and the others go on.`,
  );
}
