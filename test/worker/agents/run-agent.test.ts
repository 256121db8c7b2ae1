import fs from "node:fs";
import path from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { agentBench, testTool } from "@/test/support/agent";
import { callTool, silence } from "@/test/support/model-server";
import { scratchFolder } from "@/test/support/scratch";
import { AgentClock } from "@/worker/agents/agent-clock";

afterEach(() => vi.useRealTimers());

test("sends the prompt unchanged, with the project's instructions in the system prompt", async () => {
  const files = { "Agents.md": "\uFEFFUse tabs.\r\nAlways.", "CLAUDE.md": "Use spaces." };
  const bench = await agentBench(() => ({ text: "One two three", wordDelayMs: 1 }), files);
  const prompt = "  Review ${this}\n\n";
  const { outcome, drafts } = await bench.run({ prompt, instructions: "You review code." });

  expect(outcome).toEqual({ status: "answered", answer: "One two three", tries: 1 });
  expect(drafts).toEqual(["One ", "One two ", "One two three"]);
  const [{ system, messages }] = bench.model.requests;
  expect(messages).toMatchObject([{ role: "user", text: prompt }]);
  expect(system).toMatch(/Nobody will answer[^]*Use tabs\.\nAlways\.[^]*You review code\./);
  expect(system).not.toContain("Use spaces.");
});

test("ignores instructions that link out of the project", async () => {
  const bench = await agentBench(undefined, { "CLAUDE.md": "Use spaces." });
  const outside = scratchFolder({ "notes.txt": "Private notes" });
  fs.symlinkSync(path.join(outside, "notes.txt"), path.join(bench.directory, "AGENTS.md"));
  await bench.run();

  expect(bench.model.requests[0].system).toContain("Use spaces.");
  expect(bench.model.requests[0].system).not.toContain("Private notes");
});

test("sends refused, malformed and failed tool calls back to the model with the reason", async () => {
  const toolCalls = [
    { name: "shell", input: { command: "true" } },
    { name: "list_files", input: {} },
    { name: "read_file", input: '{"path": ' },
    { name: "broken", input: {} },
  ];
  const bench = await agentBench(({ turn }) => (turn === 1 ? { toolCalls } : "Done"));
  const extraTools = [testTool("broken", () => Promise.reject(new Error("no luck")))];
  const { outcome } = await bench.run({ toolNames: ["read_file", "shell"], extraTools });

  expect(outcome.answer).toBe("Done");
  expect(bench.model.requests[0].toolNames).toEqual(["read_file", "broken"]);
  expect(bench.model.requests[1].toolResults.map(({ output }) => output)).toEqual([
    expect.stringContaining("needs shell access"),
    expect.stringContaining("profile does not allow list_files"),
    expect.stringContaining("not a complete, valid JSON object"),
    "broken failed: no luck",
  ]);
});

test("ends a silent agent, or one past its deadline, and hangs up", async () => {
  const bench = await agentBench(silence);
  const idle = await bench.run({ limits: { idleTimeoutMs: 200 } });
  const late = await bench.run({ limits: { deadlineMs: 200 } });

  expect([idle.outcome.cause, late.outcome.cause]).toEqual(["idle-timeout", "deadline"]);
  await expect.poll(() => bench.model.active).toBe(0);
});

test("counts stream chunks and a tool's output as activity", async () => {
  const bench = await agentBench(({ turn }) =>
    turn === 1 ? callTool("noisy") : { text: "a b c d", wordDelayMs: 1 },
  );
  let activities = 0;
  const seenByTool = [];
  const noisy = testTool("noisy", async (_, { onActivity }) => {
    seenByTool.push(activities);
    onActivity();
    seenByTool.push(activities);
    return { output: "ok", isError: false };
  });
  await bench.run({ extraTools: [noisy], observer: { onActivity: () => activities++ } });

  expect(seenByTool[1]).toBe(seenByTool[0] + 1);
  expect(activities).toBeGreaterThan(seenByTool[1] + 4);
});

test("the idle timer restarts on activity, and neither timer runs during a wait", () => {
  vi.useFakeTimers();
  const timeouts = [];
  const clock = new AgentClock({ idleTimeoutMs: 2000, deadlineMs: 10_500 }, (timeout) =>
    timeouts.push(timeout),
  );
  clock.start();
  for (let second = 0; second < 10; second++) {
    vi.advanceTimersByTime(1000);
    clock.recordActivity();
  }
  clock.stop();
  vi.advanceTimersByTime(60_000);
  expect(timeouts).toEqual([]);
  clock.start();
  vi.advanceTimersByTime(500);
  expect(timeouts).toEqual(["deadline"]);
});

test("holds the turn limit across a restart", async () => {
  const bench = await agentBench(() => callTool("list_files"));
  const { outcome } = await bench.run({ limits: { maxTurns: 5 }, turnsUsed: 3 });

  expect(outcome).toMatchObject({ status: "failed", cause: "turn-limit" });
  expect(bench.model.requests).toHaveLength(2);
});

test("pauses before a model call, and goes on from its conversation", async () => {
  const bench = await agentBench(({ turn }) => (turn === 1 ? callTool("list_files") : "Done"));
  const pause = { cause: "cost-cap", message: "The cap is reached." };
  const beforeModelCall = async () => (bench.model.requests.length > 0 ? pause : null);
  const first = await bench.run({ observer: { beforeModelCall } });
  const second = await bench.run({ history: first.messages, prompt: null });

  expect(first.outcome).toEqual({ status: "paused", pause });
  expect(second.outcome.answer).toBe("Done");
  expect(bench.model.requests.map(({ turn }) => turn)).toEqual([1, 2]);
});

test("an abort resolves only after the running tool has ended, and leaves its call to be made again", async () => {
  const bench = await agentBench(() => callTool("slow"));
  const stop = new AbortController();
  let hasEnded = false;
  const slow = testTool("slow", async (_, { signal }) => {
    stop.abort();
    await new Promise((resolve) => setTimeout(resolve, 50));
    hasEnded = signal.aborted;
    return { output: "Stopped", isError: true };
  });
  const { outcome, messages } = await bench.run({ extraTools: [slow], signal: stop.signal });

  expect([outcome.status, hasEnded]).toEqual(["aborted", true]);
  expect(messages.at(-1).role).toBe("assistant");
});

test("keeps and bills what had streamed when it is stopped", async () => {
  const bench = await agentBench(() => ({ text: "word ".repeat(10_000), wordDelayMs: 20 }));
  const stop = new AbortController();
  const { outcome, messages, usages } = await bench.run({
    signal: stop.signal,
    observer: { onDraft: () => stop.abort() },
  });

  expect(outcome).toEqual({ status: "aborted" });
  expect(messages.at(-1)).toMatchObject({ text: expect.stringMatching(/^word /), incomplete: true });
  expect(usages[0].inputTokens).toBeGreaterThan(0);
});

test("says what to do when there is no model, key or runtime, and calls nothing", async () => {
  const bench = await agentBench(undefined, {}, { OPENAI_API_KEY: "", MUSTER_CODEX_PATH: "missing" });

  expect((await bench.run({ model: null })).outcome.pause.message).toContain("MUSTER_MODEL");
  expect((await bench.run({ model: "openai/gpt-5" })).outcome.pause.message).toContain("OPENAI_API_KEY");
  expect((await bench.run({ runtime: "codex" })).outcome.pause.message).toContain("MUSTER_CODEX_PATH");
  expect((await bench.run({ signal: AbortSignal.abort() })).outcome.status).toBe("aborted");
  expect(bench.model.requests).toEqual([]);
});
