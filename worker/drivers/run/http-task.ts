import { setTimeout as sleep } from "node:timers/promises";
import { fetch } from "undici";
import { errorMessage } from "@/server/core/errors";
import { readEvents } from "@/server/core/measurements/measurement-events";
import { createDispatcher } from "@/server/platform/proxy-dispatcher";
import type { HttpTask } from "@/server/runs/pinned-task";
import { AwakeTimer } from "@/server/platform/awake-time";
import { BoundedText } from "@/server/platform/bounded-text";
import { workflowVariables } from "@/server/platform/command-variables";
import { fillSubject } from "@/server/definitions/workflow-md/fill-subject";
import type { HttpRequest } from "@/server/definitions/workflow-md/markdown-workflow";
import { isStillRunning, resolvePollUrl } from "@/server/definitions/workflow-md/polling";
import type { DriveState } from "./drive-state";
import { MAX_OUTPUT_LENGTH, type TaskResult } from "@/worker/drivers/shared/task-result";

interface Answer {
  httpStatus: number;
  statusText: string;
  output: string;
}

type Send = (request: Omit<HttpRequest, "kind" | "pollUrl">) => Promise<Answer>;

/** Sends the user's own request, and polls until the work is done. */
export async function runHttpTask(
  { platform, settings }: DriveState,
  task: HttpTask,
  abort: AbortSignal,
): Promise<TaskResult> {
  const variables = workflowVariables(platform.env, settings.grants);
  const request = fillSubject(task.request, task.values, variables) as HttpRequest;
  // Trials share no connection, and only the workflow's timeout ends a slow answer.
  const dispatcher = createDispatcher(platform.env.variables);
  const timeout = new AbortController();
  const timer = new AwakeTimer(settings.deadlineMs, () => timeout.abort());
  const signal = AbortSignal.any([abort, timeout.signal]);
  const send: Send = async ({ url, method, headers, body }) => {
    const response = await fetch(url, { method, headers, body, signal, dispatcher });
    const output = new BoundedText(MAX_OUTPUT_LENGTH);
    const decoder = new TextDecoder();
    for await (const bytes of (response.body ?? []) as AsyncIterable<Uint8Array>)
      output.append(decoder.decode(bytes, { stream: true }));
    return { httpStatus: response.status, statusText: response.statusText, output: output.toString() };
  };
  const startedAtMs = performance.now();
  const finish = (result: Omit<TaskResult, "durationMs" | "reported">): TaskResult => ({
    ...result,
    durationMs: Math.round(performance.now() - startedAtMs),
    reported: readEvents([]),
  });
  try {
    const { httpStatus, statusText, output } = await exchange(request, send, () =>
      sleep(task.pollIntervalMs, undefined, { signal }),
    );
    const isAccepted = httpStatus < 400 || task.acceptedStatuses.includes(httpStatus);
    const problem = isAccepted ? null : `The server answered HTTP ${httpStatus} ${statusText}`.trim();
    return finish({ ending: "done", problem, httpStatus, output });
  } catch (error) {
    const ending = abort.aborted ? "aborted" : timeout.signal.aborted ? "timed-out" : "done";
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return finish({
      ending,
      problem: `The request failed: ${errorMessage(cause) || errorMessage(error)}`,
      output: "",
    });
  } finally {
    timer.clear();
    await dispatcher.destroy();
  }
}

async function exchange(request: HttpRequest, send: Send, wait: () => Promise<void>): Promise<Answer> {
  let answer = await send(request);
  if (request.pollUrl === null || answer.httpStatus >= 400) return answer;
  const url = resolvePollUrl(request.pollUrl, answer.output);
  if (url === null) throw new Error("the first response lacks a field that the Poll address needs.");
  const { "content-type": type, ...own } = request.headers;
  const headers = new URL(url).origin === new URL(request.url).origin ? own : {};
  while (true) {
    answer = await send({ url, method: "GET", headers, body: null });
    if (answer.httpStatus >= 400 || !isStillRunning(answer.httpStatus, answer.output)) return answer;
    await wait();
  }
}
