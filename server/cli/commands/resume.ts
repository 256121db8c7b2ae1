import type { Command } from "commander";
import { applyGate, failOnOption, type GateFlags } from "@/server/cli/findings-gate";
import { printProgress } from "@/server/cli/output";
import { quotaWaitOption, type ResumeFlags, toRunOptions, withResumeFlags } from "@/server/cli/run-flags";
import { followRun, runCommands } from "@/server/cli/run-commands";
import { type Session, withSession } from "@/server/cli/session";
import { commandsFor, idOf } from "@/server/cli/work";
import { MusterError } from "@/server/core/errors";
import { describeResume } from "@/server/core/runs/run-status";

interface Flags extends ResumeFlags, GateFlags {
  detach?: boolean;
}

export function register(program: Command): void {
  withResumeFlags(program.command("resume"))
    .description("continue a run with its answers kept, or take over one whose worker died")
    .argument("<run>", "its id, or the address of its page", idOf)
    .addOption(quotaWaitOption())
    .addOption(failOnOption())
    .option("--detach", "leave the work to a worker, and return at once")
    .addHelpText(
      "after",
      "\nWhere a project needs a second approver, a run's proposer cannot raise its caps or change its models.",
    )
    .action((id: string, flags: Flags, command: Command) =>
      withSession(command, { drivesOwnWork: !flags.detach }, (session) => resume(session, id, flags)),
    );
}

async function resume(session: Session, id: string, flags: Flags): Promise<void> {
  if (commandsFor(id) !== runCommands) {
    throw new MusterError(
      "invalid-input",
      `Only a run can be resumed. If the process of this work has died, "muster wait ${id}" continues it.`,
    );
  }
  const { api } = session;
  const run = await api.runs.detail({ id });
  if (run.status === "stopping") await followRun(session, id);
  const options = toRunOptions(flags);
  if (run.quotaWait) {
    await api.runs.resume({ id, options });
    printProgress("This run was waiting for quota, and tries again now.");
  } else if (
    run.status === "running" &&
    Object.values<unknown>(options).every((value) => value === undefined)
  ) {
    printProgress(
      "This run is still running. If its worker has died, it continues here once the lease lapses.",
    );
  } else {
    await api.runs.resume({ id, options });
    printProgress(`Resuming: ${describeResume(run.agents)}.`);
  }
  session.workId = id;
  await (flags.detach ? runCommands.show(session, id) : runCommands.wait(session, id));
  await applyGate(session, id, flags);
}
