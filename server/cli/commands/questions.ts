import type { Command } from "commander";
import { printAnswer } from "@/server/cli/output";
import { howToAnswer, questionText } from "@/server/cli/question-text";
import { runCommands } from "@/server/cli/run-commands";
import { withSession } from "@/server/cli/session";
import { idOf } from "@/server/cli/work";

export function register(program: Command): void {
  program
    .command("questions")
    .description("list the questions that a run's script is waiting on")
    .argument("<run>", "its id, or the address of its page", idOf)
    .action((id: string, _flags: object, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const questions = await api.runs.questions({ id });
        const texts = questions.map((question) => `${questionText(question)}\n  ${howToAnswer(question)}`);
        printAnswer(questions, () => texts.join("\n\n") || "This run has no open question.");
      }),
    );

  program
    .command("answer")
    .description('answer a question; a worker or "muster wait" then goes on with the run')
    .argument("<run>", "its id, or the address of its page", idOf)
    .argument("<value>", "one of the choices, JSON that fits the schema, or text")
    .option("--question <id>", "which question, when several are open")
    .action((id: string, text: string, flags: { question?: string }, command: Command) =>
      withSession(command, {}, async (session) => {
        await session.api.runs.answer({ id, text, questionId: flags.question });
        await runCommands.show(session, id);
      }),
    );
}
