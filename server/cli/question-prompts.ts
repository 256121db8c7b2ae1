import { createInterface } from "node:readline/promises";
import { isMusterError } from "@/server/core/errors";
import type { Question } from "@/server/core/runs/step-view";
import { hasTerminal } from "./confirm";
import { printLiveProgress } from "./live-progress";
import { unwrap } from "./outlast";
import { paint, plain, printProgress } from "./output";
import { howToAnswer, questionText } from "./question-text";
import type { Api } from "./session";

const POLL_INTERVAL_MS = 1000;
/** With nobody to ask, a command still waits for a timeout that is this near. */
const NEAR_TIMEOUT_MS = 30_000;

/** Puts a run's questions to the person at the terminal. Without one, it says how to answer them. */
export class QuestionPrompts {
  private readonly told = new Set<string>();
  private mayPrompt = hasTerminal();
  private isInterrupted = false;

  constructor(
    private readonly api: Api,
    private readonly id: string,
  ) {}

  /** Asks at most one question. Resolves to whether a run that waits for them is about to go on. */
  async attend(leaving: AbortSignal): Promise<boolean> {
    // What Ctrl-C asked for is under way.
    if (this.isInterrupted || leaving.aborted) return true;
    const questions = await this.api.runs.questions({ id: this.id });
    const next = questions.find(({ refusal }) => refusal === null);
    if (next && this.mayPrompt) {
      await this.prompt(next, leaving);
      return true;
    }
    const untold = questions.filter(({ id }) => !this.told.has(id));
    for (const { id } of untold) this.told.add(id);
    const lines = untold.map((question) => `? ${questionText(question)}\n  ${howToAnswer(question)}`);
    if (lines.length > 0) await printLiveProgress(lines, null);
    const isNear = ({ dueAt }: Question): boolean =>
      dueAt !== null && Date.parse(dueAt) < Date.now() + NEAR_TIMEOUT_MS;
    return questions.length === 0 || questions.some(isNear);
  }

  private async prompt(question: Question, leaving: AbortSignal): Promise<void> {
    const { api, id } = this;
    const hint = paint("dim", "  Ctrl-D leaves it for later.", process.stderr);
    await printLiveProgress(
      [`${paint("yellow", "?", process.stderr)} ${questionText(question)}`, hint],
      null,
    );
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const over = new AbortController();
    const giveUp = (): void => {
      this.mayPrompt = false;
      over.abort();
    };
    terminal.once("close", giveUp);
    // The terminal is in raw mode, so Ctrl-C reaches this process only as a key.
    terminal.once("SIGINT", () => {
      this.isInterrupted = true;
      giveUp();
      process.kill(process.pid, "SIGINT");
    });
    const closeIfGone = async (): Promise<void> => {
      if (!(await api.runs.questions({ id })).some((open) => open.id === question.id)) over.abort();
    };
    const watch = setInterval(() => void closeIfGone().catch(() => undefined), POLL_INTERVAL_MS);
    const signal = AbortSignal.any([leaving, over.signal]);
    try {
      while (!signal.aborted) {
        const text = await terminal.question("> ", { signal }).catch(() => null);
        if (text === null || (await this.send(question, text))) return;
      }
    } finally {
      clearInterval(watch);
      terminal.off("close", giveUp).close();
    }
  }

  /** False when the answer does not fit, and the person should try again. */
  private async send(question: Question, text: string): Promise<boolean> {
    try {
      await this.api.runs.answer({ id: this.id, questionId: question.id, text });
      return true;
    } catch (thrown) {
      const error = unwrap(thrown);
      if (!isMusterError(error) || !["invalid-input", "too-large", "conflict"].includes(error.code))
        throw thrown;
      printProgress(plain(error.message));
      return error.code === "conflict";
    }
  }
}
