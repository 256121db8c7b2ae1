import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readProjectInstructions } from "@/server/definitions/instructions/project-instructions";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { workflowMd } from "@/test/support/measurements";
import { scratchFolder } from "@/test/support/scratch";
import { skillMd } from "@/test/support/skills";

const env = { home: "/nowhere" };

test("agents are offered each skill once, wherever a client keeps it and however it was saved", async () => {
  const outside = scratchFolder({ "secret/SKILL.md": skillMd("secret") });
  const root = scratchFolder({
    ".claude/skills/alpha/SKILL.md": `\uFEFF${skillMd("alpha").replaceAll("\n", "\r\n")}`,
    ".claude/skills/group/beta/skill.md": "---\ndescription: Use when: it has a colon\n---\nDo it.",
    ".claude/skills/manual/SKILL.md": "---\nname: manual\ndisable-model-invocation: true\n---\nDo it.",
    ".claude/skills/empty/SKILL.md": "---\nname: empty\n---\n",
    ".opencode/skill/gamma/SKILL.md": "# Gamma\n\nIt has no front\nmatter.\n\nMore.",
    ".agents/skills/delta/SKILL.md": "---\nname: delta\ndescription: >\n  Folded\n  text.\n---\nDo it.",
    ".codex/skills/alpha/SKILL.md": skillMd("alpha", "Another text."),
    ".claude-plugin/plugin.json": '{"name": "kit"}',
    "skills/epsilon/SKILL.md": skillMd("epsilon"),
  });
  fs.symlinkSync("../../.agents/skills/delta", path.join(root, ".claude/skills/delta"));
  fs.symlinkSync(path.join(outside, "secret"), path.join(root, ".claude/skills/secret"));
  const { text, warnings } = await readProjectInstructions(env, root);
  expect(text.split("\n").slice(1)).toEqual([
    "- alpha (.claude/skills/alpha/SKILL.md): About alpha.",
    "- delta (.agents/skills/delta/SKILL.md): Folded text.",
    "- beta (.claude/skills/group/beta/skill.md): Use when: it has a colon",
    "- gamma (.opencode/skill/gamma/SKILL.md): It has no front matter.",
    "- epsilon (skills/epsilon/SKILL.md): About epsilon.",
  ]);
  expect(warnings).toEqual([
    expect.stringMatching(/empty\/SKILL.md\. It has no instructions/),
    expect.stringMatching(/secret\/SKILL.md\. It lies outside the project/),
    "Two skills are named alpha. Agents get .claude/skills/alpha/SKILL.md, and not .codex/skills/alpha/SKILL.md.",
  ]);
  expect((await readProjectInstructions(env, scratchFolder())).text).toBe("");
});

test("evals become cases, in each form that authors write them", () => {
  const evals = [
    {
      id: 0,
      prompt: "A | b\n${x}",
      expected_output: "A list",
      assertions: ["Is short", "Is short"],
      files: null,
    },
    {
      prompt: "B",
      expectations: [
        { id: "a", text: "Is kind", type: "semantic" },
        { type: "contains", value: "x" },
      ],
    },
    { id: "c", prompt: "C", expected_output: "A poem", files: ["evals/files/a.csv"] },
  ];
  const text = `\uFEFF${JSON.stringify({ skill_name: "poet", evals }, null, 2).replaceAll("\n", "\r\n")}`;
  const { name, subject, fixtures } = readWorkflowMd(text);
  expect([name, subject.skill]).toEqual(["poet", "poet"]);
  expect(fixtures).toMatchObject([
    {
      id: "0",
      values: { prompt: "A | b\n${x}" },
      statements: ["Is short"],
      judgeNotes: "The expected output: A list",
    },
    { id: "2", statements: ["Is kind", 'This check passes: {"type":"contains","value":"x"}'] },
    { id: "c", statements: ["The result is as expected: A poem"], files: ["evals/files/a.csv"] },
  ]);
});

test.each([
  ['{\n"evals": [\n{"prompt": "a",}]}', /not valid JSON at line 3/],
  ['{"evals": []}', /it has no evals/],
  ['{"evals": [{"id": 4, "prompt": "a"}]}', /nothing says what success is in eval 4/],
  ['[{"assertions": ["a"]}]', /in eval 1, .*prompt/],
  [
    '[{"id": 1, "prompt": "a", "assertions": "a"}, {"id": "1", "prompt": "b", "assertions": "b"}]',
    /two evals have the id 1/,
  ],
])("evals that cannot be used say why: %s", (text, message) => {
  expect(() => readWorkflowMd(text, "poet")).toThrow(message);
});

test.each([
  "Skill: poet\n\n> Write ${topic}",
  "**Skill:** `poet`\nPrompt: Write ${topic}",
  "skill: poet\nWrite ${topic}",
  "Skill: poet\nAgent prompt template:\n> Write ${topic}",
  "```\nSkill: poet\nPrompt: Write ${topic}\n```",
  "> Write ${topic}\n\nSkill: poet",
])("a Run Command can name a skill: %j", (command) => {
  expect(readWorkflowMd(workflowMd(command)).subject).toMatchObject({
    kind: "agent",
    skill: "poet",
    prompt: "Write ${topic}",
  });
});

test("Requires and Cleanup Command are read, and headings of notes that resemble them stay notes", () => {
  const read = (sections) => readWorkflowMd(workflowMd("true", sections));
  expect(read({ Requires: "- sync-cookies\n- Skill: log-in\n- Command: `make seed`" }).requires).toEqual([
    { kind: "either", text: "sync-cookies" },
    { kind: "workflow", name: "log-in" },
    { kind: "shell", command: "make seed" },
  ]);
  expect(read({ Requires: "```sh\na\nb\n```", "Clean-up command": "rm -f x" })).toMatchObject({
    requires: [{ kind: "shell", command: "a\nb" }],
    cleanup: { command: "rm -f x" },
  });
  expect(read({ Requirements: "Node 20", Cleanup: "rm -rf out" })).toMatchObject({
    ...{ requires: [], cleanup: null },
    warnings: [expect.stringContaining('name it "Cleanup Command"')],
  });
  expect(() => readWorkflowMd(workflowMd("Skill: poet"))).toThrow(/the skill has no prompt/);
});
