// CI has everything that the tests need, so a skip means that something was not found.
import fs from "node:fs";

/** It needs an Inngest server, which no package provides. */
const OPT_IN_SUITE = "real-inngest.test.ts";

const reports = process.argv.slice(2).map((file) => JSON.parse(fs.readFileSync(file, "utf8")));
const total = (figure) => reports.reduce((sum, report) => sum + report[figure], 0);
const skipped = reports
  .flatMap((report) => report.testResults)
  .filter((file) => !file.name.endsWith(OPT_IN_SUITE))
  .flatMap((file) => file.assertionResults)
  .filter((test) => test.status !== "passed");

for (const test of skipped) console.error(`Skipped: ${test.fullName}`);
console.log(
  `${total("numPassedTests")} passed, ${total("numFailedTests")} failed, ${total("numPendingTests")} skipped`,
);
process.exitCode = skipped.length > 0 ? 1 : 0;
