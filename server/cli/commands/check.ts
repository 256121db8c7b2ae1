import path from "node:path";
import type { Command } from "commander";
import { plain, printAnswer } from "@/server/cli/output";
import { describeProblem } from "@/server/core/text/describe-problem";
import { describeCriteria } from "@/server/core/measurements/measurement-text";

export function register(program: Command): void {
  program
    .command("check")
    .description("check a script, a workflow.md or a skill's cases without running it")
    .argument("<file>", "the script, or a workflow.md or SKILL.md or its folder")
    .action(async (file: string) => {
      const { markdownFileAt } = await import("@/server/definitions/workflows/workflow-files");
      const markdown = await markdownFileAt(path.resolve(file));
      if (markdown !== null) return checkMarkdown(markdown);
      const { readScriptFile } = await import("@/server/definitions/workflows/saved-workflows");
      const { meta, hash, style, warnings } = await readScriptFile(path.resolve(file));
      const phases = meta.phases.map((phase) => phase.title).join(", ");
      const lines = [
        `${meta.name} is a valid script.`,
        ...(phases ? [`Phases: ${phases}`] : []),
        ...warnings.map((warning) => `Warning: ${describeProblem(warning)}`),
      ];
      printAnswer({ ok: true, ...meta, hash, style, warnings }, () => plain(lines.join("\n")));
    });
}

async function checkMarkdown(file: string): Promise<void> {
  const { readMarkdownAt } = await import("@/server/definitions/workflows/workflow-files");
  const { readDefinitionFile } = await import("@/server/definitions/workflows/definition-files");
  const { name, hash, subject, warnings, ...read } = readMarkdownAt(await readDefinitionFile(file), file);
  const criteria = read.criteria.map(({ text }) => text);
  const { criteriaNeeded } = read;
  const fixtures = read.fixtures.map(({ id }) => id);
  const lines = [
    file.endsWith(".json") ? `${name} has valid evals.` : `${name} is a valid workflow.md (${subject.kind}).`,
    ...(criteria.length > 0 ? [`Criteria: ${describeCriteria({ criteria, criteriaNeeded })}`] : []),
    ...(fixtures.length > 0 ? [`Fixtures: ${fixtures.join(", ")}`] : []),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  printAnswer(
    { ok: true, name, hash, kind: subject.kind, criteria, criteriaNeeded, fixtures, warnings },
    () => plain(lines.join("\n")),
  );
}
