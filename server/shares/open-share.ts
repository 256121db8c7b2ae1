import { isMusterError } from "@/server/core/errors";
import { detailsPageStart, type SharedPage } from "@/server/core/share-view";
import type { Platform } from "@/server/platform/platform";
import { hashBearerSecret } from "@/server/team/bearer-secret";
import { findSubject, readContent } from "./share-subject";

export interface Visit {
  token: string;
  /** The agent or trial whose page of details is wanted. */
  item: number;
  /** The `revision` that the visitor has. */
  seen?: string | null;
}

/** What a link shows to someone with no account. Null when it is unknown, expired or revoked, or its work is gone. */
export async function openShare(platform: Platform, visit: Visit): Promise<SharedPage | "unchanged" | null> {
  const share = await platform.db.share.findUnique({ where: { hash: hashBearerSecret(visit.token) } });
  const now = new Date();
  if (!share || share.expiresAt <= now) return null;
  try {
    const subject = await findSubject(platform.db, share);
    if (subject.revision === visit.seen) return "unchanged";
    const reading = { hasDetails: share.hasDetails, from: detailsPageStart(visit.item) };
    return {
      content: await readContent(platform, subject, reading),
      revision: subject.revision,
      readAt: now.toISOString(),
      expiresAt: share.expiresAt.toISOString(),
    };
  } catch (error) {
    if (isMusterError(error) && error.code === "not-found") return null;
    throw error;
  }
}
