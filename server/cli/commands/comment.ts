import type { Command } from "commander";
import { EXIT, plain, printAnswer, printError, printProgress } from "@/server/cli/output";
import { wholeNumber } from "@/server/cli/run-flags";
import { withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";
import { isMusterError, MusterError } from "@/server/core/errors";
import { readEnvironment, type Variables } from "@/server/platform/environment";
import { GitHubClient, readRepository } from "@/server/pull-requests/github-client";
import { postComment, type Posting } from "@/server/pull-requests/post-comment";

interface Flags {
  pr?: number;
  key?: string;
  print?: boolean;
}

const DONE = { created: "Commented on", updated: "Updated the comment on", unchanged: "Nothing changed on" };

export function register(program: Command): void {
  program
    .command("comment")
    .description("keep one comment for a workflow on a GitHub pull request, and update it")
    .argument("<run|measurement>", "its id, or the address of its page", idOf)
    .argument("[after]", "a second measurement, to comment on their comparison", idOf)
    .option("--pr <number>", "the pull request", wholeNumber(1, 2 ** 31))
    .option("--key <name>", "keep a further comment for the same workflow under this name")
    .option("--print", "print the comment, and send nothing")
    .addHelpText("after", "\nIt reads GITHUB_TOKEN, GITHUB_REPOSITORY and GITHUB_API_URL.")
    .action((first: string, second: string | undefined, { pr, key, print }: Flags, command: Command) => {
      const { variables } = readEnvironment();
      if (pr === undefined && !print)
        throw new MusterError("invalid-input", "Name the pull request with --pr NUMBER, or use --print.");
      const github = print ? null : new GitHubClient(readRepository(variables), variables, printProgress);
      const subject = second === undefined ? { id: first } : { id: second, beforeId: first };
      return withSession(command, {}, async ({ api }) => {
        const comment = await api.findings.comment({ ...subject, repositoryUrl: repositoryUrlOf(variables) });
        if (!github || pr === undefined) return printAnswer(comment, () => plain(comment.text).trimEnd());
        await post(github, { pullRequest: pr, key: `${comment.workflow}\n${key ?? ""}`, text: comment.text });
      });
    });
}

async function post(github: GitHubClient, posting: Posting): Promise<void> {
  try {
    const posted = await postComment(github, posting);
    const done = `${DONE[posted.action]} pull request ${posting.pullRequest}`;
    printAnswer({ ...posted, text: posting.text }, () =>
      posted.url ? `${done}: ${plain(posted.url)}` : `${done}.`,
    );
  } catch (error) {
    if (!isMusterError(error)) throw error;
    printError({ code: error.code, message: error.message });
    process.exitCode = EXIT.failed;
  }
}

function repositoryUrlOf({
  GITHUB_SERVER_URL,
  GITHUB_API_URL,
  GITHUB_REPOSITORY,
}: Variables): string | undefined {
  const server = GITHUB_SERVER_URL || (GITHUB_API_URL ? undefined : "https://github.com");
  return server && GITHUB_REPOSITORY
    ? `${server.replace(/\/+$/, "")}/${GITHUB_REPOSITORY.trim()}`
    : undefined;
}
