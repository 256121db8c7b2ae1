import { kindOfContent, readArtifact } from "@/server/measurements/artifacts";
import type { Platform } from "@/server/platform/platform";
import { hashBearerSecret } from "@/server/team/bearer-secret";
import { isShareable, maskerOfMeasurement } from "./shared-measurement";

/** Null unless the token is that of a live link to a measurement, with details. */
export async function readSharedArtifact(
  platform: Platform,
  { token, index, name }: { token: string; index: number; name: string },
): Promise<Buffer | null> {
  const share = await platform.db.share.findUnique({ where: { hash: hashBearerSecret(token) } });
  if (!share?.hasDetails || share.baseId !== null || share.expiresAt <= new Date()) return null;
  const content = await readArtifact(platform.db, { measurementId: share.subjectId, index, name });
  if (!content) return null;
  const [kind, mask] = [kindOfContent(content), await maskerOfMeasurement(platform, share.subjectId)];
  if (!isShareable({ name, kind }, mask)) return null;
  return kind === "text" ? Buffer.from(mask.text(content.toString())) : content;
}
