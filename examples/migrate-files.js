// args: the change as plain text, or { change, files?: ["src/a.js"], check?: "npm test", maxFiles?: 60 }.
export const meta = {
  name: "migrate-files",
  description:
    "Apply one change across many files: write a recipe, migrate and inspect each file, then run the checks.",
  whenToUse:
    'For a mechanical change that is too irregular for search and replace. Give the change as input, such as "Replace moment with date-fns". It edits files and commits nothing.',
  phases: [
    { title: "Recipe", detail: "Find the files and settle how to change them" },
    { title: "Migrate", detail: "One agent per file" },
    { title: "Inspect", detail: "A second agent per changed file" },
    { title: "Check", detail: "Run the project's checks once" },
  ],
};

const input = typeof args === "string" ? { change: args } : (args ?? {});
const { change, check, maxFiles = 60 } = input;
if (!change) throw new Error('Say what to change in the input, such as "Replace moment with date-fns".');

const PLAN = {
  type: "object",
  properties: {
    recipe: {
      type: "string",
      description: "Rules, one before-and-after example, and the cases to leave alone",
    },
    files: { type: "array", items: { type: "string" }, description: "Paths from the project's root" },
  },
  required: ["recipe", "files"],
};
const outcome = (...statuses) => ({
  type: "object",
  properties: { status: { enum: statuses }, note: { type: "string", description: "One or two sentences" } },
  required: ["status", "note"],
});

const plan = await agent(
  `Prepare this migration: ${change}

${input.files ? `It covers these files: ${JSON.stringify(input.files)}` : "Search the project for every file that needs it. Leave out generated and vendored files."}
Read several that differ from each other, then write a recipe. Separate agents will each apply it to one file, at the same time and without seeing each other's work, so settle every choice that must come out the same everywhere.`,
  { phase: "Recipe", label: "Recipe", agentType: "Plan", schema: PLAN },
);
if (!plan) throw new Error("No recipe was written, so no file was changed.");

// Agents share one directory, so no two may get the same file.
const wanted = [...new Set([input.files ?? plan.files].flat())];
// Every prompt begins with this, so that the provider's cache can serve it.
const brief = `The migration: ${change}

The recipe:
${plan.recipe}

Edit only the file named below. Other agents are changing other files right now, so run no project-wide build, test or formatter, and no git command that changes anything.`;

const results = await pipeline(
  wanted.slice(0, maxFiles),
  (file) =>
    agent(
      `${brief}
If the recipe does not fit the file, leave it as it is, answer "blocked" and say why.

Migrate ${file}, and keep its behavior otherwise the same.`,
      { phase: "Migrate", label: file, schema: outcome("migrated", "not-needed", "blocked") },
    ),
  async (migration, file) => {
    if (migration.status !== "migrated") return migration;
    const inspection = await agent(
      `${brief}

Another agent has just migrated ${file}. Read the file and its diff for uses that were missed, changed behavior and unrelated edits. Mend what you find.`,
      { phase: "Inspect", label: file, schema: outcome("migrated", "mended", "blocked") },
    );
    return inspection ?? { ...migration, status: "not-inspected" };
  },
);

const files = wanted.map((file, index) => ({
  file,
  ...(results[index] ?? { status: index < maxFiles ? "failed" : "over-max-files" }),
}));
const needsCheck = results.some((result) => result?.status !== "not-needed");
const checks = needsCheck
  ? await agent(
      `This migration was just applied, file by file: ${change}
${JSON.stringify(files)}

Make any shared change that it still needs, such as a dependency or a setting. Then run ${check ? `\`${check}\`` : "the project's type check and tests"}.
Mend failures that the migration caused, without weakening or skipping a test, and commit nothing. Answer "passed" only if your last run succeeded, and name the commands in the note.`,
      { phase: "Check", label: "Checks", schema: outcome("passed", "failed", "could-not-run") },
    )
  : null;

return { recipe: plan.recipe, files, checks };
