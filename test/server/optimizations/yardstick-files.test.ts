import { expect, test } from "vitest";
import { changedYardstickFiles, findYardsticks } from "@/server/optimizations/yardstick-files";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { workflowMd } from "@/test/support/measurements";
import { git, scratchRepository, writeFiles } from "@/test/support/scratch";

const SCRIPTS = { check: "npm run inner", inner: "node tools/check.js", build: "node app/main.js" };
const FILES = [
  "app/main.js",
  "tools/check.js",
  "tools/my check.sh",
  "tests/a_test.py",
  "tests/data/b.json",
  "Makefile",
];

function project() {
  const files = Object.fromEntries(FILES.map((file) => [file, ""]));
  const directory = scratchRepository({ ...files, "package.json": JSON.stringify({ scripts: SCRIPTS }) });
  const find = (verify: string) =>
    findYardsticks(
      directory,
      "HEAD",
      readWorkflowMd(workflowMd("node app/main.js", { "Verify Command": verify })),
    );
  return { directory, find };
}

test("the verifier's files are those that its command names, however it names them", async () => {
  const { directory, find } = project();
  const cases = {
    "node ./tools/check.js --strict": ["tools/check.js"],
    "node tools/check": ["tools/check.js"],
    [`node ${directory}/tools/check.js`]: ["tools/check.js"],
    'node "$PWD/tools/check.js"': ["tools/check.js"],
    'sh "tools/my check.sh"': ["tools/my check.sh"],
    "sh tools/my\\ check.sh": ["tools/my check.sh"],
    "cd tools && node check.js": ["tools/check.js"],
    "pytest tests/": ["tests/a_test.py", "tests/data/b.json"],
    "pytest tests/*_test.py": ["tests/a_test.py"],
    "python3 -m tests.a_test": ["tests/a_test.py"],
    "diff - --to-file=tests/data/${id}.json": ["tests/data/b.json"],
    "npm run -s check": ["tools/check.js"],
    "make verify": ["Makefile"],
    'grep -r "${marker}" . * ../elsewhere': [],
    "Agent prompt template:\n\n> Check the app against tests/data/b.json.": ["tests/data/b.json"],
  };
  for (const [command, files] of Object.entries(cases))
    expect((await find(command)).files, command).toEqual(files);
  expect((await find("pytest tests")).partOf("tests/conftest.py")).toBe("verifier");
});

test("of package.json, only the scripts that the verifier runs are off limits", async () => {
  const { directory, find } = project();
  const yardsticks = await find("npm run check");
  const changing = (scripts: object) => {
    writeFiles(directory, { "package.json": JSON.stringify({ scripts: { ...SCRIPTS, ...scripts } }) });
    git(directory, "commit", "--all", "--message", "Change");
    return changedYardstickFiles(directory, yardsticks, { commit: "HEAD", files: ["package.json"] });
  };
  expect(await changing({ build: "true" })).toEqual([]);
  expect(await changing({ inner: "true", precheck: "touch ok" })).toEqual([
    'the verifier (the script "precheck" of package.json)',
    'the verifier (the script "inner" of package.json)',
  ]);
});
