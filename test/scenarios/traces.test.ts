import fs from "node:fs";
import { expect, test, vi } from "vitest";
import { closeTraces, spanSink } from "@/server/platform/traces/traces";
import { startMuster, startWorkerProcess } from "@/test/support/cli";
import { startCollector } from "@/test/support/collector";
import { loopbackServer } from "@/test/support/loopback-server";
import { callTool, silence } from "@/test/support/model-server";
import { testContext } from "@/test/support/platform";
import { script, setUpRuns } from "@/test/support/runs";
import { driveJob, driveToEnd } from "@/worker/drivers/drive-job";

const { signal } = new AbortController();
const SLICE = { durationMs: null, drain: signal, halt: signal };
const files = { "notes.md": "PRIVATE file, and sk-0123456789abcdef" };
const READS = `phase("Find"); await agent("PRIVATE prompt", { label: "reader" });`;

function respond({ prompt, turn }) {
  if (prompt.includes("refuse")) return { status: 400, body: { error: { message: "PRIVATE refusal" } } };
  if (turn === 1 && prompt === "PRIVATE prompt") return callTool("read_file", { path: "notes.md" });
  return { text: "PRIVATE answer", usage: { input: 100, cached: 60, output: 7 } };
}

async function traced(body: string, extra: Record<string, string> = {}) {
  const collector = await startCollector();
  const variables = { ...collector.variables, ...extra };
  const { ctx, start } = await setUpRuns({ respond, files, variables, worker: false });
  await driveToEnd(ctx, await start(body), SLICE);
  await closeTraces(ctx);
  return collector;
}

test("a run is a tree of phases, agents, model calls and tools, with none of its text", async () => {
  const { spans, paths, received } = await traced(
    `${READS} phase("Check"); await shell("echo PRIVATE"); await agent("PRIVATE, refuse");`,
    { OTEL_EXPORTER_OTLP_HEADERS: "x-team=7", OTEL_SERVICE_NAME: "ours" },
  );
  const model = spans.find(({ name }) => name.startsWith("chat")).attributes["gen_ai.request.model"];
  expect(paths().map((path) => path.replace("invoke_workflow demo", "run"))).toEqual([
    "run",
    "run > phase Check",
    "run > phase Check > invoke_agent",
    `run > phase Check > invoke_agent > chat ${model}`,
    "run > phase Check > shell",
    "run > phase Find",
    "run > phase Find > invoke_agent reader",
    `run > phase Find > invoke_agent reader > chat ${model}`,
    `run > phase Find > invoke_agent reader > chat ${model}`,
    "run > phase Find > invoke_agent reader > execute_tool read_file",
  ]);
  const failed = spans.filter(({ status }) => status.code === 2);
  expect(failed.map(({ attributes }) => attributes["error.type"])).toEqual(["rejected", "provider"]);
  expect(spans.filter(({ name }) => name.startsWith("chat"))[1]).toMatchObject({
    kind: 3,
    resource: { "service.name": "ours" },
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "local",
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.cache_read.input_tokens": 60,
      "gen_ai.usage.output_tokens": 7,
    },
  });
  for (const span of spans.filter(({ parentSpanId }) => parentSpanId)) {
    const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
    expect(BigInt(span.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(parent.startTimeUnixNano));
    expect(BigInt(span.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(parent.endTimeUnixNano));
  }
  expect(received[0].headers["x-team"]).toBe("7");
  expect(JSON.stringify(received)).not.toContain("PRIVATE");
});

test("prompts, answers and tools' texts go out when asked for, with known secrets masked", async () => {
  const { received } = await traced(`${READS} await agent("Use sk-0123456789abcdef");`, {
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    DEMO_TOKEN: "sk-0123456789abcdef",
  });
  const sent = received.map(({ text }) => text).join("");
  expect(received[0].headers["content-type"]).toBe("application/x-protobuf");
  expect(sent).toContain('[{"role":"user","parts":[{"type":"text","content":"PRIVATE prompt"}]}]');
  expect(sent).toContain('"content":"PRIVATE answer"}],"finish_reason":"stop"}]');
  expect(sent).toMatch(/gen_ai\.tool\.call\.result.{0,40}PRIVATE file/s);
  expect(sent).toContain("Use [masked DEMO_TOKEN]");
  expect(sent).not.toContain("sk-0123456789abcdef");
});

test("a run stays one trace through a kill, slices, a pause and a resume", async () => {
  const { spans, paths, variables: tracing } = await startCollector();
  let isKilled = false;
  const { ctx, model, variables, start, read, resume } = await setUpRuns({
    respond: (request) => (request.turn === 2 && !isKilled ? silence() : respond(request)),
    files,
    variables: { ...tracing, MUSTER_LEASE_MS: "2000" },
    worker: false,
  });
  const id = await start(`${READS} for (const label of ["b", "c"]) await agent(label, { label });`, {
    maxAgents: 2,
  });
  const worker = await startWorkerProcess(variables);
  await expect.poll(() => [spans.length, model.requests.length]).toEqual([2, 2]);
  await worker.kill();
  isKilled = true;
  await expect.poll(() => driveJob(ctx, id, { ...SLICE, durationMs: 1 })).toBe("done");
  expect((await read(id)).status).toBe("paused");
  const resumed = resume(id, { maxAgents: 3 });
  await expect.poll(async () => (await read(id)).status).toBe("running");
  await driveToEnd(ctx, id, SLICE);
  await resumed;
  await closeTraces(ctx);

  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(spans.length);
  const short = paths().map((path) => path.replace(/invoke_\w+ |(?<=chat) .*/g, ""));
  expect(short).toEqual([
    "demo",
    "demo > demo",
    "demo > demo > phase Find",
    "demo > demo > phase Find > c",
    "demo > demo > phase Find > c > chat",
    "demo > phase Find",
    "demo > phase Find > b",
    "demo > phase Find > b > chat",
    "demo > phase Find > reader",
    "demo > phase Find > reader > chat",
    "demo > phase Find > reader > chat",
    "demo > phase Find > reader > execute_tool read_file",
  ]);
});

test("a command leaves although its collector never answers", async () => {
  const hanging = await loopbackServer(() => undefined);
  const { directory, variables } = await setUpRuns({
    files: { "one.js": script(`return agent("one")`) },
    // Longer than this test may take.
    variables: { OTEL_EXPORTER_OTLP_ENDPOINT: hanging.url, OTEL_EXPORTER_OTLP_TIMEOUT: "3600000" },
    worker: false,
  });
  const { exited } = startMuster(["run", "one.js", "--yes", "--json"], { cwd: directory, variables });
  const { status, stdout, stderr } = await exited;
  expect([status, JSON.parse(stdout).result]).toEqual([0, "re: one"]);
  expect(stderr).toContain("Some spans were not sent");
});

test("a process that is leaving does not sit out the retries when its collector turns it away", async () => {
  const { url, requests } = await loopbackServer((_request, response) => response.destroy());
  const ctx = await testContext({ OTEL_EXPORTER_OTLP_ENDPOINT: url, MUSTER_TRACE_FLUSH_MS: "60000" });
  const warn = vi.spyOn(ctx.log, "warn").mockImplementation(() => undefined);
  const span = { traceId: "1".repeat(32), parentId: null, name: "run", startMs: 1, endMs: 2, attributes: {} };
  (await spanSink(ctx)).add(span);
  await closeTraces(ctx);
  expect(warn).toHaveBeenCalledOnce();
  // Left alone, the exporter tries five times or more.
  expect(requests.length).toBeLessThan(4);
});

test("nothing is started unless a usable collector is named, and the command's bundle holds no exporter", async () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: (await loopbackServer(() => undefined)).url };
  for (const variables of [
    {},
    { ...endpoint, OTEL_SDK_DISABLED: "TRUE" },
    { ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" },
    { OTEL_EXPORTER_OTLP_ENDPOINT: "no address" },
  ])
    expect(await spanSink(await testContext({ ...variables, MUSTER_LOG_LEVEL: "silent" }))).toBeNull();
  const holdsExporter = (file: string) => fs.readFileSync(file, "utf8").includes("v1/traces");
  expect(["dist/cli.cjs", "dist/traces-thread.js"].map(holdsExporter)).toEqual([false, true]);
});
