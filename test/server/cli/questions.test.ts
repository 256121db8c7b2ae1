import { expect, test } from "vitest";
import { commandLine } from "@/test/support/cli";
import { scrubbedVariables } from "@/test/support/platform";
import { script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

test("with no terminal a question pauses the command, and wait goes on after the answer and a near timeout", async () => {
  const directory = scratchRepository({
    "ask.js": script(`return [await ask("Ship?"), await ask("Sure?", { default: "yes", timeoutMs: 1000 })];`),
    "answers.json": '\uFEFF{\r\n"Ship?": "never"\r\n}\r\n',
  });
  const muster = commandLine(directory, scrubbedVariables());
  const [paused, dry] = [
    await muster("run", "ask.js", "--yes"),
    await muster("run", "ask.js", "--dry-run", "--answers", "answers.json"),
  ];
  expect(dry.json.result).toEqual(["never", "yes"]);
  expect(paused).toMatchObject({
    status: 3,
    json: { pausedFor: "answer", questions: [{ question: "Ship?" }] },
  });
  const { id } = paused.json;
  expect(paused.stderr).toContain(`muster answer ${id}`);
  expect((await muster("answer", id, "today")).status).toBe(0);
  expect(await muster("wait", id)).toMatchObject({ status: 0, json: { result: ["today", "yes"] } });
});
