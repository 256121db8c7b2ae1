import { handleShare } from "@/server/api/handle-share";
import { apiRouter } from "@/server/api/router";
import type { Context } from "@/server/platform/platform";

/** The share procedures, and what someone with no account gets for a link. */
export function sharing(ctx: Context) {
  async function open(link: { url: string }, query = "") {
    const response = await handleShare(ctx, new Request(`${link.url}/data${query}`));
    const text = await response.text();
    const page = response.status === 200 ? JSON.parse(text) : null;
    return { status: response.status, text, revision: page?.revision, content: page?.content };
  }
  const expire = ({ id }: { id: string }) =>
    ctx.db.share.update({ where: { id }, data: { expiresAt: new Date(Date.now() - 1) } });
  return { shares: apiRouter.createCaller(ctx).shares, open, expire };
}
