import { createHmac, randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import recorded from "@/test/worker/inngest/fixtures/recorded-request.json";
import { loopbackServer } from "./loopback-server";

export const INNGEST_KEYS = { INNGEST_SIGNING_KEY: "5eed".repeat(16), INNGEST_EVENT_KEY: "test-event-key" };

const RETRY_WAIT_MS = 1000;

export function inngestVariables(url: string) {
  return { MUSTER_ENGINE: "inngest", INNGEST_DEV: "0", INNGEST_BASE_URL: url, ...INNGEST_KEYS };
}

export function signature(body: string, { key = INNGEST_KEYS.INNGEST_SIGNING_KEY, ageSeconds = 0 } = {}) {
  const seconds = Math.round(Date.now() / 1000) - ageSeconds;
  return `t=${seconds}&s=${createHmac("sha256", key)
    .update(body + seconds)
    .digest("hex")}`;
}

/** Inngest signs, and sends, canonical JSON. */
function sortKeys(_key: string, value: unknown) {
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}

/** Sends one request of a function's run, in the shape that a real server was recorded to use. */
export function callFunction(
  url: string,
  event,
  { steps = {}, attempt = 0, runId = randomUUID(), sign = signature } = {},
) {
  const stack = Object.keys(steps);
  const version = stack.length + attempt === 0 ? -1 : 2;
  const ctx = { ...recorded.body.ctx, attempt, run_id: runId, stack: { current: stack.length, stack } };
  const sent = { ...recorded.body.event, ...event };
  const body = JSON.stringify(
    { ...recorded.body, ctx, event: sent, events: [sent], steps, version },
    sortKeys,
  );
  const kept = Object.fromEntries(
    Object.entries(recorded.headers).filter(([name]) => !["host", "content-length"].includes(name)),
  );
  const signed = { "x-inngest-signature": sign(body), "x-inngest-req-version": version, "x-run-id": runId };
  return new Promise<{ status: number; headers: http.IncomingHttpHeaders; json }>((resolve, reject) => {
    const request = http.request(url, { method: "POST", headers: { ...kept, ...signed } }, (response) => {
      const { statusCode: status, headers } = response;
      text(response)
        .then((answer) => resolve({ status, headers, json: JSON.parse(answer) }))
        .catch(reject);
    });
    request.on("error", reject).end(body);
  });
}

export function urlOf(fn) {
  return fn.steps.step.runtime.url;
}

/** Runs a function to its end as Inngest does, but retries sooner. Gives its steps' results, or null if it failed. */
export async function runFunction(fn, event, until?: AbortSignal) {
  const runId = randomUUID();
  const steps = {};
  for (let attempt = 0; attempt <= fn.steps.step.retries.attempts && !until?.aborted;) {
    const answer = await callFunction(urlOf(fn), event, { steps, attempt, runId }).catch(() => null);
    if (answer?.status === 200) return Object.values(steps).map(({ data }) => data);
    const [step] = answer?.status === 206 ? answer.json : [];
    if (step && !step.error) {
      steps[step.id] = { data: step.data };
      attempt = 0;
    } else {
      if (answer?.headers["x-inngest-no-retry"] === "true") break;
      attempt++;
      await sleep(RETRY_WAIT_MS);
    }
  }
  return null;
}

/** Muster's one trigger expression is valid JavaScript too. */
function isTriggered(fn, event) {
  return fn.triggers.some(
    (trigger) => trigger.event === event.name && new Function("event", `return ${trigger.expression}`)(event),
  );
}

/**
 * Plays an Inngest server towards real workers: it learns their functions from their registrations, takes events,
 * and delivers signed requests. `mode` is "up", "down" (503), or "lossy", which takes events and runs nothing.
 */
export async function startInngestStandIn(mode: "up" | "down" | "lossy" = "up") {
  const apps = new Map();
  const events = [];
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  const functions = () => [...apps.values()].flatMap((app) => app.functions);

  const { url } = await loopbackServer(async (request, response) => {
    const answer = (status: number, body: object) => response.writeHead(status).end(JSON.stringify(body));
    const body = await text(request).then(JSON.parse, () => null);
    if (standIn.mode === "down" || body === null) return answer(503, { status: 503, error: "Unavailable" });
    if (request.url === "/fn/register") {
      apps.set(body.appName, body);
      return answer(200, { ok: true, modified: true });
    }
    if (request.url !== `/e/${INNGEST_KEYS.INNGEST_EVENT_KEY}`) return answer(401, { status: 401 });
    events.push(...body);
    answer(200, { status: 200, ids: body.map(() => randomUUID()) });
    if (standIn.mode === "lossy") return;
    for (const event of body) {
      for (const fn of functions()) if (isTriggered(fn, event)) void runFunction(fn, event, ended.signal);
    }
  });

  const standIn = {
    mode,
    apps,
    events,
    variables: inngestVariables(url),
    functionsFor: (event) => functions().filter((fn) => isTriggered(fn, event)),
    fireCrons: () => {
      const crons = functions().filter((fn) => fn.triggers.some((trigger) => trigger.cron));
      return Promise.all(crons.map((fn) => runFunction(fn, { name: "inngest/scheduled.timer", data: {} })));
    },
  };
  return standIn;
}
