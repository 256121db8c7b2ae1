import { type Command, Option } from "commander";
import { confirm, hasTerminal } from "@/server/cli/confirm";
import { mergeCommands } from "@/server/cli/merge-commands";
import { mergePlanText, mergeText } from "@/server/cli/merge-text";
import { printAnswer, printBytes, printProgress } from "@/server/cli/output";
import { amount, type RunFlags, toRunOptions } from "@/server/cli/run-flags";
import { type Session, withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";
import { ACCESS_LEVELS } from "@/server/core/agents/access";
import type { MergeOptions, MergeView } from "@/server/core/merges/merge-view";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import { RUN_DEFAULTS } from "@/server/core/runs/run-options";
import { withChangeChoice } from "./changes";

interface Flags extends MergeOptions, RunFlags {
  yes?: boolean;
  detach?: boolean;
}

export function register(program: Command): void {
  withChangeChoice(program.command("merge"))
    .description("make one branch of a run's branches, without touching your checkout")
    .argument("<run>", "its id, or the address of its page", idOf)
    .option("--into <branch>", "a new branch, or one to build on (default: a new one)")
    .option("--check <command>", "leave out the changes that this command fails with")
    .option("--resolve", "let an agent settle conflicts")
    .option("--model <model>", "the resolver's model (default: the run's)")
    .addOption(new Option("--runtime <name>", "the program that runs the resolver").choices(RUNTIME_NAMES))
    .addOption(
      new Option("--access <level>", "what the resolver may do (default: the run's)").choices(ACCESS_LEVELS),
    )
    .option("--max-cost <usd>", "resolve no more conflicts at this cost (default: the project's cap)", amount)
    .option(
      "--deadline <seconds>",
      `the time for each check and each resolver (default: ${RUN_DEFAULTS.deadlineMs / 1000})`,
      amount,
    )
    .option("-y, --yes", "approve a check or a resolver without asking")
    .option("--detach", "leave the work to a worker, and return at once")
    .action((runId: string, flags: Flags, command: Command) =>
      withSession(command, { drivesOwnWork: !flags.detach }, (session) => merge(session, runId, flags)),
    );

  program
    .command("push")
    .description("push a merge to a branch at the origin of a project that is a git URL")
    .argument("<merge>", "its id, or the address of its page", idOf)
    .argument("[branch]", "a new branch, or one that the merge builds on (default: the merge's own)")
    .action((id: string, branch: string | undefined, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const view = await api.merges.push({ id, branch });
        printAnswer(view, () => mergeText(view));
      }),
    );

  program
    .command("patch")
    .description("print a merge as a patch for git apply")
    .argument("<merge>", "its id, or the address of its page", idOf)
    .action((id: string, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const patch = await api.merges.patch({ id });
        printBytes(patch, Buffer.from(patch.base64, "base64"));
      }),
    );
}

async function merge(session: Session, runId: string, flags: Flags): Promise<void> {
  const { into, check, resolve, only, except } = flags;
  const proposed = await session.api.merges.propose({
    ...{ runId, into, check, resolve, only, except },
    options: toRunOptions(flags),
    approve: flags.yes,
  });
  session.workId = proposed.id;
  const { id, status } = proposed.status === "awaiting-approval" ? await decide(session, proposed) : proposed;
  return status === "running" && flags.detach
    ? mergeCommands.show(session, id)
    : mergeCommands.wait(session, id);
}

async function decide({ api }: Session, proposed: MergeView): Promise<MergeView> {
  const { id, url } = proposed;
  const plan = await api.merges.plan({ id });
  printProgress(mergePlanText(proposed, plan));
  if (!hasTerminal() || plan.blocker !== null || plan.needsSecondApprover) {
    printProgress(`It awaits approval at ${url}, or with: muster approve ${id}`);
    return proposed;
  }
  return api.merges[(await confirm("Start this merge?")) ? "approve" : "decline"]({ id });
}
