import { readItemNumber } from "@/server/core/share-view";
import type { Platform } from "@/server/platform/platform";
import { openShare } from "@/server/shares/open-share";

const HEADERS = { "cache-control": "no-store", "x-robots-tag": "noindex" };
const GONE = { error: { code: "not-found", message: "This link does not work, or no longer does." } };

/** `/s/<token>/data`, which an open shared page asks for news. The token is the only credential. */
export async function handleShare(platform: Platform, request: Request): Promise<Response> {
  const { pathname, searchParams } = new URL(request.url);
  const page = await openShare(platform, {
    token: pathname.split("/")[2] ?? "",
    item: readItemNumber(searchParams.get("item")) ?? 1,
    seen: searchParams.get("seen"),
  });
  if (page === "unchanged") return new Response(null, { status: 204, headers: HEADERS });
  return Response.json(page ?? GONE, { status: page ? 200 : 404, headers: HEADERS });
}
