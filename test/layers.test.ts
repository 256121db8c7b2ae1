import { Linter } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";
import { layers } from "@/eslint.layers.mjs";

const linter = new Linter({ cwd: "/project" });
const problems = (file: string, code: string) =>
  linter.verify(code, [tseslint.configs.base, ...layers], `/project/${file}`).map(({ message }) => message);

const FORMS = [
  (from: string) => `import { a } from "${from}";`,
  (from: string) => `export { a } from "${from}";`,
  (from: string) => `await import("${from}");`,
  (from: string) => `type A = import("${from}").A;`,
];

test.each([
  ["server/runs/a.ts", "@/server/work/a", "@/server/measurements/a"],
  ["server/work/a.ts", "@/server/sessions/a", "@/server/workflow-tools/a"],
  ["server/runs/deep/a.ts", "./b", "../a"],
  ["server/api/a.ts", "@/server/kinds/a", "@/worker/a"],
  ["server/cli/a.ts", "@/worker/a", "@/server/unlisted/a"],
  ["worker/agents/a.ts", "@/server/runs/a", "@/worker/drivers/run/a"],
  ["worker/drivers/run/a.ts", "@/worker/drivers/shared/a", "@/worker/drivers/measurement/a"],
  ["app/_ui/a.tsx", "@/server/core/a", "@/server/runs/a"],
])("%s may import %s, and in no form %s", (file, allowed, refused) => {
  for (const form of FORMS) {
    expect(problems(file, form(allowed))).toEqual([]);
    expect(problems(file, form(refused))).toHaveLength(1);
  }
});

test.each(["server/unlisted/a.ts", "worker/drivers/unlisted/a.ts"])("%s must be given a place", (file) => {
  expect(problems(file, "")).toEqual([expect.stringContaining("its place in eslint.layers.mjs")]);
});
