import { connection } from "next/server";
import type { SharedPage } from "@/server/core/share-view";
import { processPlatform } from "@/server/platform/platform";
import { openShare } from "@/server/shares/open-share";

/** What `/s/<token>` renders on the server, read afresh for every request. */
export async function loadSharedPage(token: string, item: number): Promise<SharedPage | null> {
  await connection();
  const page = await openShare(await processPlatform(), { token, item });
  return page === "unchanged" ? null : page;
}
