/**
 * Copies the rows of `table` that match `where`, `copies` times. A column in `changes` gets that SQL
 * expression, in which `n` counts the copies from 1.
 */
async function copyRows(db, table: string, where: string, copies: number, changes: Record<string, string>) {
  const columns = (await db.$queryRawUnsafe(`SELECT name FROM pragma_table_info('${table}')`)).map(
    ({ name }) => name,
  );
  await db.$executeRawUnsafe(`
    WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${copies})
    INSERT INTO "${table}" (${columns.map((name) => `"${name}"`)})
    SELECT ${columns.map((name) => changes[name] ?? `"${name}"`)} FROM copies, "${table}" WHERE ${where}`);
}

const suffixed = (column: string) => `"${column}" || '_' || n`;
const minutesEarlier = (column: string) =>
  `strftime('%Y-%m-%dT%H:%M:%f+00:00', "${column}", '-' || n || ' minutes')`;
const EARLIER = { createdAt: minutesEarlier("createdAt"), endedAt: minutesEarlier("endedAt") };

/** Gives a SQLite database a history of `runs` copies of one real run, and a measurement for every ten. */
export async function growHistory(db, { runId, measurementId }, runs: number) {
  await copyRows(db, "Run", `id = '${runId}'`, runs, { id: suffixed("id"), ...EARLIER });
  const ofRun = { id: suffixed("id"), runId: suffixed("runId") };
  for (const table of ["AgentCall", "RunEvent", "RunResult"]) {
    await copyRows(db, table, `runId = '${runId}'`, runs, ofRun);
  }
  await copyRows(db, "Measurement", `id = '${measurementId}'`, runs / 10, {
    ...EARLIER,
    id: suffixed("id"),
    workflow: "workflow || (n % 5)",
    recency: "(n - 1) / 5",
  });
  await copyRows(db, "Trial", `measurementId = '${measurementId}'`, runs / 10, {
    measurementId: suffixed("measurementId"),
  });
}

/** Copies one run with its agents and its spend, one a minute back from it, among 20 workflows and 10 people. */
export async function growRuns(db, runId: string, copies: number) {
  const workflow = "workflow || (n % 20)";
  const times = { ...EARLIER, startedAt: minutesEarlier("startedAt") };
  await copyRows(db, "Run", `id = '${runId}'`, copies, { id: suffixed("id"), workflow, ...times });
  await copyRows(db, "AgentCall", `runId = '${runId}'`, copies, {
    id: suffixed("id"),
    runId: suffixed("runId"),
  });
  await copyRows(db, "Spend", `workId = '${runId}'`, copies, {
    ...{ workId: suffixed("workId"), workflow, personId: "personId || (n % 10)" },
    day: `date(day, '-' || (n / 1440) || ' days')`,
  });
}
