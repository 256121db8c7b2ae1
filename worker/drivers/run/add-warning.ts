import type { Lease } from "@/server/jobs/lease";

/** Adds a warning to the log of the lease's run, before or after its script is played. */
export async function addWarning(lease: Lease, text: string): Promise<void> {
  const runId = lease.id;
  await lease.write(async (tx) => {
    const { revision, attempt } = await tx.run.update({
      where: { id: runId },
      data: { revision: { increment: 1 } },
    });
    const line = { level: "warning", textJson: JSON.stringify(text), createdAt: new Date() };
    const position = await tx.logLine.count({ where: { runId } });
    await tx.logLine.createMany({ data: { ...line, runId, position, revision, attempt } });
  });
}
