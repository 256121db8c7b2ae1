import { Command } from "commander";
import { expect, it, onTestFinished, vi } from "vitest";
import { withRunFlags } from "@/server/cli/run-flags";

it.each([
  { hasPlan: true, words: ["--args", '{"a": 1,}', "--yes"], warns: true },
  { hasPlan: false, words: ["--args", '{"a": 1,}'], warns: true },
  { hasPlan: true, words: ["--args", '{"a": 1,}'], warns: false },
  { hasPlan: true, words: ["--args", '{"a": 1}', "--yes"], warns: false },
])("warns of broken JSON only where no plan will: %j", ({ hasPlan, words, warns }) => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const command = withRunFlags(new Command()).action(() => undefined);
  if (hasPlan) command.option("--yes");
  command.parse(words, { from: "user" });
  expect(write.mock.calls.join().includes("gets them as plain text")).toBe(warns);
});
