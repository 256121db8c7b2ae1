// CI has everything that the tests need, so a skip means that something was not found.
import fs from "node:fs";

/** It needs an Inngest server, which no package provides. */
const OPT_IN_SUITE = "real-inngest.test.ts";

const report = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const skipped = report.testResults
  .filter((file) => !file.name.endsWith(OPT_IN_SUITE))
  .flatMap((file) => file.assertionResults)
  .filter((test) => test.status !== "passed");

for (const test of skipped) console.error(`Skipped: ${test.fullName}`);
console.log(
  `${report.numPassedTests} passed, ${report.numFailedTests} failed, ${report.numPendingTests} skipped`,
);
process.exitCode = skipped.length > 0 ? 1 : 0;
