import type { Command } from "commander";
import { warnOfOtherCommit } from "@/server/cli/commit-notice";
import { readAnswersFile } from "@/server/cli/answers-file";
import { confirm, hasTerminal } from "@/server/cli/confirm";
import { applyGate, failOnOption, type GateFlags } from "@/server/cli/findings-gate";
import { EXIT, printProgress } from "@/server/cli/output";
import {
  quotaWaitOption,
  type RunFlags,
  toRunOptions,
  toWorkflowSource,
  withRunFlags,
} from "@/server/cli/run-flags";
import { planText } from "@/server/cli/run-text";
import { runCommands } from "@/server/cli/run-commands";
import { type Session, withSession } from "@/server/cli/session";
import type { RunSummary } from "@/server/core/runs/run-view";
import { prepareSandbox } from "@/server/definitions/scripts/sandbox";

interface Flags extends RunFlags, GateFlags {
  from?: string;
  redo?: string[];
  incremental?: boolean;
  worktree?: boolean;
  ref?: string;
  dryRun?: boolean;
  answers?: string;
  yes?: boolean;
  detach?: boolean;
}

export function register(program: Command): void {
  withRunFlags(program.command("run"))
    .description("show a workflow's plan, and run it once approved")
    .argument("<file|name>", "a script, or the name of a saved workflow")
    .option("--from <run>", "take that run's answer for every identical call, and its args and models")
    .option(
      "--redo <label|phase>",
      "with --from, ask these agents again (repeatable)",
      (name: string, earlier: string[] | undefined) => [...(earlier ?? []), name],
    )
    .option("--incremental", "take earlier answers whose agents would see the same files today")
    .option("--worktree", "work in one git worktree, and leave the edits on a branch")
    .option("--ref <rev>", "work on this branch, tag, commit or pull request, such as pull/7/head")
    .addOption(quotaWaitOption())
    .addOption(failOnOption())
    .option("--dry-run", "use placeholder answers: free, and needs no model")
    .option("--answers <file>", "with --dry-run, a JSON object of answers by label, in place of placeholders")
    .option("-y, --yes", "approve without asking")
    .option("--detach", "leave the work to a worker, and return at once")
    .action((workflow: string, flags: Flags, command: Command) => {
      const { server } = command.optsWithGlobals<{ server?: string }>();
      if ((flags.yes || flags.dryRun) && !flags.detach && server === undefined) prepareSandbox();
      return withSession(command, { drivesOwnWork: !flags.detach }, (session) =>
        run(session, workflow, flags),
      );
    });
}

async function run(session: Session, fileOrName: string, flags: Flags): Promise<void> {
  const workflow = await toWorkflowSource(fileOrName);
  const proposed = await session.api.runs.propose({
    projectId: await session.projectId(),
    workflow,
    argsText: flags.args,
    options: { ...toRunOptions(flags), inWorktree: flags.worktree, ref: flags.ref },
    from: flags.from,
    redo: flags.redo,
    incremental: flags.incremental,
    dryRun: flags.dryRun,
    answers: flags.answers === undefined ? undefined : await readAnswersFile(flags.answers),
    approve: flags.yes,
  });
  session.workId = proposed.id;
  await warnOfOtherCommit(session, proposed);
  const { id, url, status } =
    proposed.status === "awaiting-approval" ? await decide(session, proposed) : proposed;
  if (status === "running") printProgress(`${flags.dryRun ? "Dry run" : "Run"} ${id} started: ${url}`);
  if (status === "running" && !flags.detach) {
    await runCommands.wait(session, id);
    return applyGate(session, id, flags);
  }
  await runCommands.show(session, id);
  if (status !== "running") process.exitCode = EXIT.notFinished;
}

async function decide({ api }: Session, run: RunSummary): Promise<RunSummary> {
  const { id } = run;
  const plan = await api.runs.plan({ id });
  printProgress(planText(run, plan));
  if (!hasTerminal() || plan.blocker !== null || plan.needsSecondApprover) {
    printProgress(`It awaits approval at ${run.url}, or with: muster approve ${id}`);
    return run;
  }
  return (await confirm("Run workflow?")) ? api.runs.approve({ id }) : api.runs.decline({ id });
}
