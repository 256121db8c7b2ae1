import type { Tx } from "@/server/platform/database";

/** A stretch of a result's JSON text. Offsets and lengths count code points, so a page never splits a character. */
export interface ResultPage {
  text: string;
  offset: number;
  /** Null on the last page. */
  nextOffset: number | null;
  totalLength: number;
}

/** The database does the cutting, since a result can be tens of megabytes. Null while the run has no result. */
export async function readResultPage(
  tx: Tx,
  runId: string,
  { offset, length }: { offset: number; length: number },
): Promise<ResultPage | null> {
  const [row] = await tx.$queryRaw<{ text: string; totalLength: number | bigint }[]>`
    SELECT substr("valueJson", CAST(${offset + 1} AS INTEGER), CAST(${length} AS INTEGER)) AS "text",
      length("valueJson") AS "totalLength"
    FROM "RunResult" WHERE "runId" = ${runId}`;
  if (!row) return null;
  const totalLength = Number(row.totalLength);
  const end = offset + length;
  return { text: row.text, offset, nextOffset: end < totalLength ? end : null, totalLength };
}
