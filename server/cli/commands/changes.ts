import type { Command } from "commander";
import { confirm, hasTerminal } from "@/server/cli/confirm";
import { changesText, cleaningText } from "@/server/cli/merge-text";
import { EXIT, plain, printAnswer, printProgress } from "@/server/cli/output";
import { type Session, withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";
import { MusterError } from "@/server/core/errors";
import type { ChangeChoice } from "@/server/core/runs/change-view";
import { count } from "@/server/core/text/text";
import { kindOf } from "@/server/core/work/work-kind";
import { describePhaseModels } from "@/server/core/tuning/search-text";

const ID = "its id, or the address of its page";

export function register(program: Command): void {
  program
    .command("changes")
    .description("list the branches that a run left, and its merges")
    .argument("<run>", ID, idOf)
    .action((id: string, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const [changes, merges] = await Promise.all([
          api.changes.list({ id }),
          api.merges.list({ runId: id }),
        ]);
        printAnswer({ ...changes, merges }, () => changesText(changes, merges));
      }),
    );

  withChangeChoice(program.command("adopt"))
    .description(
      "put the changes of a run, a merge or an optimization into your files, uncommitted; or make a search's models the default",
    )
    .argument("<id>", ID, idOf)
    .action((id: string, choice: ChangeChoice, command: Command) =>
      withSession(command, {}, (session) => adopt(session, id, choice)),
    );

  program
    .command("clean")
    .description("delete a run's branches; their diffs and its merges stay")
    .argument("<run>", ID, idOf)
    .option("-y, --yes", "delete without asking")
    .action((id: string, { yes }: { yes?: boolean }, command: Command) =>
      withSession(command, {}, (session) => clean(session, id, yes === true)),
    );
}

export function withChangeChoice(command: Command): Command {
  const collect = (name: string, earlier: string[] = []): string[] => [...earlier, name];
  return command
    .option(
      "--only <change>",
      "take only this change of the run, by its label or branch (repeatable)",
      collect,
    )
    .option("--except <change>", "leave this change out (repeatable)", collect);
}

async function adopt({ api }: Session, id: string, { only, except }: ChangeChoice): Promise<void> {
  const kind = kindOf(id) ?? "run";
  const filesText = ({ changedFiles }: { changedFiles: string[] }): string =>
    changedFiles.length > 0
      ? `Changed ${plain(changedFiles.join(", "))}. Review and commit.`
      : `Your files already have these ${kind === "optimization" ? "fixes" : "changes"}.`;
  if (kind === "merge" || kind === "optimization") {
    if (only ?? except)
      throw new MusterError("invalid-input", "--only and --except choose among the changes of a run.");
    const adopted = await api[`${kind}s`].adopt({ id });
    const models = "phaseModels" in adopted && adopted.phaseModels;
    return printAnswer(adopted, () =>
      models
        ? `The workflow's default models are now ${plain(describePhaseModels(models))}.`
        : filesText(adopted),
    );
  }
  const adopted = await api.changes.adopt({ id, only, except });
  const leftOut = [
    ...adopted.conflicts.map((label) => `Left out ${plain(label)}, which conflicts with an earlier change.`),
    ...adopted.unavailable.map((label) => `Left out ${plain(label)}, which is unfinished or was deleted.`),
  ];
  printAnswer(adopted, () => [filesText(adopted), ...leftOut].join("\n"));
  if (leftOut.length > 0) process.exitCode = EXIT.failed;
}

async function clean({ api }: Session, id: string, isAgreed: boolean): Promise<void> {
  const plan = isAgreed ? null : await api.changes.cleaning({ id });
  if (plan && plan.branches.length > 0) {
    printProgress(cleaningText(plan, "To delete"));
    if (!hasTerminal() || !(await confirm(`Delete ${count(plan.branches.length, "branch", "branches")}?`))) {
      process.exitCode = EXIT.notFinished;
      return printAnswer({ ...plan, deleted: false }, () => "Nothing was deleted. Add --yes to delete them.");
    }
  }
  const cleaning = await api.changes.clean({ id });
  printAnswer({ ...cleaning, deleted: true }, () => cleaningText(cleaning, "Deleted"));
}
