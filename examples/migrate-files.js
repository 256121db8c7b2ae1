// args: the change as plain text, or { change, files?: "src/**/*.js", check?: "npm test", retries?: 2, maxFiles?: 60 }.
// `files` takes globs or paths. `check` can read the file's path from $FILE.
export const meta = {
  name: "migrate-files",
  description:
    "Apply one change across many files: write a recipe, then migrate and test each file in a worktree of its own.",
  whenToUse:
    'For a mechanical change that is too irregular for search and replace. Give the change as input, such as "Replace moment with date-fns". It leaves a branch for each file to merge, and your checkout as it is.',
  phases: [
    { title: "Recipe", detail: "Settle how to change the files" },
    { title: "Migrate", detail: "One agent and one worktree per file" },
    { title: "Test", detail: "Run the check in each worktree, and have an agent mend what fails" },
  ],
};

const input = typeof args === "string" ? { change: args } : (args ?? {});
const { change, retries = 2, maxFiles = 60 } = input;
if (!change) throw new Error('Say what to change in the input, such as "Replace moment with date-fns".');

const listed = input.files ? await glob(input.files, { phase: "Recipe" }) : null;
if (listed?.length === 0) throw new Error(`No file matches ${JSON.stringify(input.files)}.`);

const record = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const text = (description) => ({ type: "string", description });
const PLAN = record({
  recipe: text("Rules, one before-and-after example, and the cases to leave alone"),
  ...(!listed && { files: { type: "array", items: text("A path from the project's root") } }),
  ...(!input.check && {
    check: text("One shell command that runs the project's tests, or empty if it has none"),
  }),
});
const OUTCOME = record({
  status: { enum: ["migrated", "not-needed", "blocked"] },
  note: text("One or two sentences"),
});

const plan = await agent(
  `Prepare this migration: ${change}

${listed ? `It covers these files: ${JSON.stringify(listed.slice(0, maxFiles))}` : "Search the project for every file that needs it. Leave out generated and vendored files."}
Read several that differ from each other, then write a recipe. Separate agents will each apply it to one file, in a checkout where no other file has changed, so settle every choice that must come out the same everywhere.`,
  { phase: "Recipe", label: "Recipe", agentType: "Plan", schema: PLAN },
);
if (!plan) throw new Error("No recipe was written, so no file was changed.");

const wanted = listed ?? [...new Set(plan.files)];
const check = (input.check || plan.check).trim();
// Every prompt begins with this, so that the provider's cache can serve it.
const brief = `The migration: ${change}

The recipe:
${plan.recipe}

Edit only the file named below, keep its behavior otherwise the same, and commit nothing. If the recipe does not fit the file, leave it as it is, answer "blocked" and say why.`;

async function migrate(file) {
  // The agents and the check of one file share a worktree, which becomes that file's branch.
  const stage = (phase, label) => ({ phase, label, worktree: file });
  let outcome = await agent(`${brief}\n\nMigrate ${file}.`, { ...stage("Migrate", file), schema: OUTCOME });
  if (outcome?.status !== "migrated") return outcome;
  if (!check) return { ...outcome, status: "not-tested" };

  for (let tries = 1; ; tries++) {
    const test = await shell(["env", `FILE=${file}`, "sh", "-c", check], stage("Test", `Check ${file}`));
    if (test.exitCode === 0) return { status: "migrated", note: outcome.note, tries };
    const output = `${test.stdout}\n${test.stderr}`.trim().slice(-4000);
    const failure = { status: "check-failed", note: output.slice(-500), tries };
    if (tries > retries) return failure;
    outcome = await agent(
      `${brief}

${file} has just been migrated, and now \`${check}\` fails. Mend the file, without weakening or skipping a test. The output ends with:
${output}`,
      { ...stage("Test", `Mend ${file}`), schema: OUTCOME },
    );
    if (outcome?.status !== "migrated") return failure;
  }
}

const results = await pipeline(wanted.slice(0, maxFiles), migrate);
const files = wanted.map((file, index) => ({
  file,
  ...(results[index] ?? { status: index < maxFiles ? "failed" : "over-max-files" }),
}));
const left = files.filter(({ status }) => status !== "migrated" && status !== "not-needed");
return { recipe: plan.recipe, check, files, needAttention: left.map(({ file }) => file) };
