import { imageTypeOf } from "@/server/core/agents/images";
import { readItemNumber } from "@/server/core/share-view";
import { kindOfContent, readArtifact } from "@/server/measurements/artifacts";
import type { Platform } from "@/server/platform/platform";
import { readSharedArtifact } from "@/server/shares/shared-artifact";
import { authenticate } from "@/server/team/authenticate";

const HEADERS = {
  "content-security-policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
  "x-robots-tag": "noindex",
};

/** `/api/artifacts/<measurement>?trial=N&name=…`, for anyone who can read the measurement. */
export async function handleArtifact(platform: Platform, request: Request): Promise<Response> {
  if (!(await authenticate(platform, request.headers))) {
    const error = { code: "unauthenticated", message: "Sign in, or send Authorization: Bearer <token>." };
    return Response.json({ error }, { status: 401, headers: { "www-authenticate": "Bearer" } });
  }
  const { segments, ...wanted } = readAddress(request);
  return serve(wanted.name, await readArtifact(platform.db, { measurementId: segments[3] ?? "", ...wanted }));
}

/** `/s/<token>/artifact?trial=N&name=…`. The token is the only credential. */
export async function handleSharedArtifact(platform: Platform, request: Request): Promise<Response> {
  const { segments, ...wanted } = readAddress(request);
  return serve(wanted.name, await readSharedArtifact(platform, { token: segments[2] ?? "", ...wanted }));
}

function readAddress(request: Request): { segments: string[]; index: number; name: string } {
  const { pathname, searchParams } = new URL(request.url);
  const index = readItemNumber(searchParams.get("trial")) ?? 0;
  return { segments: pathname.split("/"), index, name: searchParams.get("name") ?? "" };
}

/** The type comes from the content and never from the name, so HTML and SVG arrive as plain text. */
function serve(name: string, content: Buffer | null): Response {
  if (!content) {
    const error = { code: "not-found", message: "There is no such artifact, or it has been erased." };
    return Response.json({ error }, { status: 404, headers: HEADERS });
  }
  const shownAs = imageTypeOf(content) ?? (kindOfContent(content) === "text" && "text/plain; charset=utf-8");
  const fileName = encodeURIComponent(name.slice(name.lastIndexOf("/") + 1)).replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16)}`,
  );
  return new Response(new Uint8Array(content), {
    headers: {
      ...HEADERS,
      "content-type": shownAs || "application/octet-stream",
      "content-disposition": `${shownAs ? "inline" : "attachment"}; filename*=UTF-8''${fileName}`,
    },
  });
}
