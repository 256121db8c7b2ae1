// The scripts that agents learn the dialect from. Agents copy them closely, so each handles failed agents.

export const MINIMAL_EXAMPLE = `export const meta = { name: "summarize-files", description: "Summarize each file", phases: [{ title: "Read" }] };
const files = args?.files ?? ["README.md"];
const summaries = await parallel(files.map((file) => () => agent(\`Summarize \${file}.\`, { phase: "Read", label: file })));
return files.map((file, index) => ({ file, summary: summaries[index] }));`;

export const PATTERNS = [
  {
    title: "Find the pieces, work on each, and check each finding",
    script: `export const meta = {
  name: "audit-handlers",
  description: "Look for missing input checks in every request handler, and confirm each finding",
  phases: [{ title: "Audit" }, { title: "Confirm" }],
};
const STRINGS = { type: "array", items: { type: "string" } };
const VERDICT = {
  type: "object",
  properties: { holds: { type: "boolean" }, evidence: { type: "string" } },
  required: ["holds", "evidence"],
};

const files = await glob(args?.files ?? ["src/routes/**/*.js", "!**/*.test.js"], { phase: "Audit" });
if (files.length === 0) throw new Error("No handler was found.");

const audits = await pipeline(
  files,
  (file) =>
    agent(\`Read the file below, and change nothing. List each input that it uses unchecked, with its line. An empty list is a good answer.\\n\${file}\`, {
      phase: "Audit",
      label: file,
      schema: STRINGS,
    }),
  (claims, file) =>
    parallel(
      claims.map((claim) => async () => ({
        file,
        claim,
        verdict: await agent(\`Try to refute this claim from the code, and change nothing.\\n\${file}: \${claim}\`, {
          phase: "Confirm",
          label: file,
          schema: VERDICT,
        }),
      })),
    ),
);
const claims = audits.flat().filter(Boolean);
return {
  findings: claims.filter(({ verdict }) => verdict?.holds),
  unchecked: claims.filter(({ verdict }) => !verdict),
  notAudited: files.filter((_, index) => !audits[index]),
};`,
  },
  {
    title: "Gather independent views, then have one agent weigh them all",
    script: `export const meta = {
  name: "weigh-design",
  description: "Study a question from three sides, then recommend one course",
  phases: [{ title: "Study" }, { title: "Decide" }],
};
const question = args?.question ?? "How should this project cache its data?";
const sides = ["correctness", "speed", "upkeep"];

phase("Study");
const views = await parallel(
  sides.map((side) => () => agent(\`\${question}\\nCite files, change nothing, and stay under 300 words.\\nJudge only by \${side}.\`, { label: side })),
);
const notes = sides.flatMap((side, index) => (views[index] ? [\`On \${side}: \${views[index]}\`] : []));
if (notes.length === 0) throw new Error("No side could be studied.");

phase("Decide");
const recommendation = await agent(\`\${question}\\nRecommend one course, and say what it gives up.\\n\\n\${notes.join("\\n\\n")}\`);
return { recommendation, notStudied: sides.filter((_, index) => !views[index]) };`,
  },
  {
    title: "Change each file in a worktree of its own, and repeat until its check passes",
    script: `export const meta = {
  name: "fix-lint",
  description: "Fix lint errors file by file, in three rounds at most",
  phases: [{ title: "Check" }, { title: "Fix" }],
};
const linter = args?.linter ?? ["npm", "run", "lint", "--"];
const files = await glob(args?.files ?? "src/**/*.js", { phase: "Check" });
if (files.length > 50) {
  const reply = await ask(\`Check and fix \${files.length} files?\`, { phase: "Check", choices: ["yes", "no"], default: "no" });
  if (reply === "no") return { clean: [], remaining: files };
}

const passed = await pipeline(files, async (file) => {
  for (let round = 0; ; round++) {
    const lint = await shell([...linter, file], { phase: "Check", label: file, worktree: file });
    if (lint.exitCode === 0 || round === 3) return lint.exitCode === 0;
    const errors = (lint.stdout + lint.stderr).slice(-4000);
    const fix = await agent(\`Fix the errors below. Edit no other file, and disable no rule.\\n\${file}:\\n\${errors}\`, {
      phase: "Fix",
      label: file,
      worktree: file,
    });
    if (fix === null) return false;
  }
});
return { clean: files.filter((_, index) => passed[index]), remaining: files.filter((_, index) => !passed[index]) };`,
  },
];
