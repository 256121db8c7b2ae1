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
  phases: [{ title: "List" }, { title: "Audit" }, { title: "Confirm" }],
};
const STRINGS = { type: "array", items: { type: "string" } };
const VERDICT = {
  type: "object",
  properties: { holds: { type: "boolean" }, evidence: { type: "string" } },
  required: ["holds", "evidence"],
};

const files = await agent(\`List the path of every file under \${args?.folder ?? "src"} that handles requests.\`, {
  phase: "List",
  schema: STRINGS,
});
if (!files) throw new Error("The handlers could not be listed.");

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
const findings = audits.flat().filter(Boolean);
return {
  confirmed: findings.filter(({ verdict }) => verdict?.holds),
  unchecked: findings.filter(({ verdict }) => !verdict),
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
    title: "Change files, one agent for each, and repeat until a check passes",
    script: `export const meta = {
  name: "fix-lint",
  description: "Fix lint errors file by file, in three rounds at most",
  phases: [{ title: "Check" }, { title: "Fix" }],
};
const command = args?.command ?? "npm run lint";
const FAULTS = {
  type: "array",
  items: {
    type: "object",
    properties: { file: { type: "string" }, errors: { type: "string" } },
    required: ["file", "errors"],
  },
};

for (let round = 0; ; round++) {
  const faults = await agent(\`Run "\${command}", and change nothing. Give one entry for each file with errors.\`, {
    phase: "Check",
    label: \`Check \${round + 1}\`,
    schema: FAULTS,
  });
  if (!faults) throw new Error("The check could not be run.");
  if (faults.length === 0 || round === 3) return { rounds: round, remaining: faults };
  log(\`Round \${round + 1}: \${faults.length} files to fix\`);
  await parallel(
    faults.map(({ file, errors }) => () =>
      agent(\`Fix the errors below. Edit no other file, and disable no rule.\\n\${file}:\\n\${errors}\`, { phase: "Fix", label: file }),
    ),
  );
}`,
  },
];
