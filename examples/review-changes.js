// args, all optional: { base: "main", focus: "error handling", maxFiles: 60 }. Plain text is the base.
export const meta = {
  name: "review-changes",
  description: "Review every changed file, then have a second agent try to refute each file's findings.",
  whenToUse: "Before a commit or a pull request. It changes nothing, and needs shell access to run git.",
  phases: [
    { title: "List", detail: "Find the changed files" },
    { title: "Review", detail: "One agent per file" },
    { title: "Challenge", detail: "One agent per file that has findings" },
  ],
};

const { base, focus, maxFiles = 60 } = typeof args === "string" ? { base: args } : (args ?? {});
const SEVERITIES = ["high", "medium", "low"];

const record = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const text = (description) => ({ type: "string", description });

const CHANGES = record({
  baseCommit: text("The hash of the commit that the changes are measured from"),
  intent: text("What the change sets out to do, in two sentences at most"),
  files: { type: "array", items: text("A path from the project's root") },
});
const FINDINGS = record({
  findings: {
    type: "array",
    items: record({
      line: { type: "integer", description: "In the file as it is now" },
      severity: { enum: SEVERITIES },
      problem: text("The input or state that goes wrong, and what then happens"),
      fix: text("The smallest change that mends it"),
    }),
  },
});
const VERDICTS = record({
  verdicts: {
    type: "array",
    items: record({
      number: { type: "integer" },
      holds: { type: "boolean" },
      evidence: text("The code that settles it, with path and line"),
    }),
  },
});

const comparison = base
  ? `the merge base of HEAD and ${base}`
  : "the merge base of HEAD and the default branch. If nothing differs from that, use the parent of HEAD";
const changes = await agent(
  `List the files that changed in this git repository. Change nothing.
Compare the working tree, untracked files included, with ${comparison}.
Leave out deleted, generated, vendored and binary files, and lock files. Put the riskiest files first.`,
  { phase: "List", label: "Changed files", schema: CHANGES },
);
if (!changes) throw new Error("The changed files could not be listed.");

const changed = [...new Set(changes.files)];
const files = changed.slice(0, maxFiles);
log(`Reviewing ${files.length} of ${changed.length} changed files.`);

// What all reviewers share comes first, so that the provider's cache can serve it.
const review = (file) =>
  agent(
    `Review the change to the file named at the end. Change nothing.
Its purpose: ${changes.intent}
Read it with \`git diff ${changes.baseCommit} -- <path>\`; a file that git does not track is new as a whole. Then read the code that calls it and that it calls.

Report defects that this change brings in: wrong results, lost data, unhandled failures, races, security holes and broken callers.${focus ? ` Look hardest at: ${focus}.` : ""}
Each needs a concrete case that goes wrong. Leave out style, taste and what was already so. No findings is a good answer.

The file: ${file}`,
    { phase: "Review", label: file, schema: FINDINGS },
  );

async function challenge({ findings }, file) {
  if (findings.length === 0) return [];
  const listed = findings.map(({ line, problem }, index) => `${index + 1}. Line ${line}: ${problem}`);
  const answer = await agent(
    `A reviewer claims the defects below. Try to refute each, and change nothing.
Trace the case through the code, looking for a guard, a type or a caller that rules it out. A claim holds only if the case can really occur. Give one verdict per number.

The file: ${file}
${listed.join("\n")}`,
    { phase: "Challenge", label: file, schema: VERDICTS },
  );
  return findings.map((finding, index) => {
    const verdict = answer?.verdicts.find(({ number }) => number === index + 1);
    const status = !verdict ? "unchecked" : verdict.holds ? "confirmed" : "refuted";
    return { file, ...finding, status, evidence: verdict?.evidence ?? null };
  });
}

const reviews = await pipeline(files, review, challenge);
const findings = reviews
  .flatMap((found) => found ?? [])
  .sort((first, second) => SEVERITIES.indexOf(first.severity) - SEVERITIES.indexOf(second.severity));

return {
  baseCommit: changes.baseCommit,
  findings: findings.filter(({ status }) => status !== "refuted"),
  refuted: findings.filter(({ status }) => status === "refuted"),
  reviewed: files.filter((_, index) => reviews[index]),
  notReviewed: changed.filter((_, index) => !reviews[index]),
};
