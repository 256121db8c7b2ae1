import { hasRole, requirePerson } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import {
  DEFAULT_SHARE_LIFETIME,
  detailsPageStart,
  type SharedContent,
  type ShareKind,
  type ShareLink,
} from "@/server/core/share-view";
import { truncate } from "@/server/core/text/text";
import { DAY_MS } from "@/server/core/time";
import type { Rows } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { installationSecret, seal, unseal } from "@/server/platform/secrets";
import { recordAudit } from "@/server/team/audit";
import { hashBearerSecret, newBearerSecret } from "@/server/team/bearer-secret";
import { readDurationMs } from "@/server/definitions/workflow-md/typed-text";
import { findSubject, readContent, type SubjectRef } from "./share-subject";

const MAX_LIFETIME_MS = 365.25 * DAY_MS;
const MAX_LIVE_LINKS = 5000;

interface ShareChoices extends SubjectRef {
  details?: boolean;
}

export async function createShare(
  ctx: Context,
  { details = false, expires = DEFAULT_SHARE_LIFETIME, ...ref }: ShareChoices & { expires?: string },
): Promise<ShareLink & { url: string }> {
  requirePerson(ctx.actor, "member", "share work");
  const lifetimeMs = readLifetimeMs(expires);
  const { secret: token, hash } = newBearerSecret();
  const [secret, baseUrl] = await Promise.all([installationSecret(ctx.env), publicUrl(ctx)]);
  const share = await ctx.db.$transaction(async (tx) => {
    const { revision, ...subject } = await findSubject(tx, ref);
    await tx.share.deleteMany({ where: { expiresAt: { lte: new Date() } } });
    if ((await tx.share.count()) >= MAX_LIVE_LINKS)
      throw new MusterError("too-large", `There can be ${MAX_LIVE_LINKS} share links. Revoke some first.`);
    const { kind, workflow, projectId, subjectId } = subject;
    const detail = `shared a ${kind} of ${workflow}${details ? ", with details" : ""}`;
    await recordAudit(tx, ctx.actor, { action: "share.create", detail, projectId, subjectId });
    return tx.share.create({
      data: {
        ...{ id: newId("share"), hash, sealedToken: seal(secret, token), ...subject },
        hasDetails: details,
        creatorId: ctx.actor.id,
        creatorName: ctx.actor.name,
        expiresAt: new Date(Date.now() + lifetimeMs),
      },
    });
  });
  return toShareLink(share, `${baseUrl}/s/${token}`);
}

/** What a link with these choices would show now. */
export async function previewShare(
  ctx: Context,
  { details = false, item = 1, ...ref }: ShareChoices & { item?: number },
): Promise<SharedContent> {
  const subject = await findSubject(ctx.db, ref);
  return readContent(ctx, subject, { hasDetails: details, from: detailsPageStart(item) });
}

/** The links that work, newest first. A viewer cannot make one, and so is not given their addresses. */
export async function listShares(ctx: Context, filter: Partial<SubjectRef> = {}): Promise<ShareLink[]> {
  const { db } = ctx;
  const [shares, secret, baseUrl] = await Promise.all([
    db.share.findMany({
      where: { ...filter, expiresAt: { gt: new Date() } },
      orderBy: { createdAt: "desc" },
    }),
    installationSecret(ctx.env),
    publicUrl(ctx),
  ]);
  return shares.map((share) => {
    const token = hasRole(ctx.actor, "member") ? unseal(secret, share.sealedToken) : null;
    return toShareLink(share, token && `${baseUrl}/s/${token}`);
  });
}

/** `id` can be the link itself, which may be all that someone has of one that went astray. */
export async function revokeShare({ db, actor }: Context, input: { id: string }): Promise<{ id: string }> {
  requirePerson(actor, "member", "revoke a share link");
  const token = /\/s\/(\w+)/.exec(input.id)?.[1];
  return db.$transaction(async (tx) => {
    const where = token === undefined ? { id: input.id } : { hash: hashBearerSecret(token) };
    const share = await tx.share.findUnique({ where });
    if (!share || (await tx.share.deleteMany({ where })).count === 0) {
      throw new MusterError(
        "not-found",
        'There is no such share link. It may be revoked already: "muster share list" shows the live ones.',
      );
    }
    const { id, kind, workflow, projectId, subjectId } = share;
    const detail = `revoked a link to a ${kind} of ${workflow}`;
    await recordAudit(tx, actor, { action: "share.revoke", detail, projectId, subjectId });
    return { id };
  });
}

function readLifetimeMs(text: string): number {
  // A bare number could mean seconds or days, and the wrong guess leaves a link open.
  const lifetimeMs = /[a-z]/i.test(text) ? readDurationMs(text) : null;
  if (lifetimeMs !== null && lifetimeMs > 0 && lifetimeMs <= MAX_LIFETIME_MS) return lifetimeMs;
  throw new MusterError(
    "invalid-input",
    `A link cannot expire in "${truncate(text, 40)}". Give a duration of up to a year, such as 30m, 12h or 7d.`,
  );
}

function toShareLink<Url extends string | null>(share: Rows.Share, url: Url): ShareLink & { url: Url } {
  const { id, subjectId, baseId, workflow, projectId, hasDetails } = share;
  return {
    ...{ id, url, kind: share.kind as ShareKind, subjectId, baseId, workflow, projectId, hasDetails },
    createdBy: share.creatorName,
    createdAt: share.createdAt.toISOString(),
    expiresAt: share.expiresAt.toISOString(),
  };
}
