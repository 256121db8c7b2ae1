import type { Command } from "commander";
import { plain, printAnswer } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";

const AGENT = 'its label or id, as "muster agents" lists them';

/** The commands that reach one agent of a run. `stop --agent` is with `stop`. */
export function register(program: Command): void {
  program
    .command("steer")
    .description("send a message to an agent at work, which reads it before its next model call")
    .argument("<run>", "its id, or the address of its page", idOf)
    .argument("<agent>", AGENT)
    .argument("<text...>", "the message")
    .action((id: string, agent: string, words: string[], _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const sent = await api.runs.steerAgent({ id, agent, text: words.join(" ") });
        const when = sent.runStatus === "paused" ? "when the run goes on" : "before its next model call";
        printAnswer(sent, () => `Sent to ${plain(sent.label)}, which reads it ${when}.`);
      }),
    );

  program
    .command("retry")
    .description("have one working or failed agent start over, which resumes a run that is not going")
    .argument("<run>", "its id, or the address of its page", idOf)
    .argument("<agent>", AGENT)
    .action((id: string, agent: string, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const retried = await api.runs.retryAgent({ id, agent });
        printAnswer(
          retried,
          () =>
            `${plain(retried.label)} starts over. "muster wait ${retried.runId}" follows the run, and does the work if no worker does.`,
        );
      }),
    );
}
