import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import type { ContentBlock } from "@modelcontextprotocol/sdk/types.js";
import { imageTypeOf, MAX_IMAGE_BYTES, type ToolImage } from "@/server/core/agents/images";
import { formatSize } from "@/server/core/measurements/artifact-view";
import { readFolder } from "@/server/platform/paths";

/** What stands for a block in a result's text, with its image if a model can take that. Null when it is no image. */
export function readImageBlock(
  block: ContentBlock,
): { note: string; bytes: Buffer; image?: ToolImage } | null {
  const isEmbedded = block.type === "resource" && "blob" in block.resource;
  const data =
    block.type === "image" ? block.data : isEmbedded && "blob" in block.resource && block.resource.blob;
  const bytes = Buffer.from(data || "", "base64");
  const mediaType = imageTypeOf(bytes);
  if (!mediaType) return null;
  const about = `An image (${mediaType}, ${formatSize(bytes.length)})`;
  if (bytes.length > MAX_IMAGE_BYTES)
    return { note: `[${about}, too large to show. Ask for a smaller one.]`, bytes };
  return { note: `[${about}.]`, bytes, image: { mediaType, data: bytes.toString("base64") } };
}

/** Keeps a tool's image among the trial's artifacts, unless the server has saved it there itself. */
export async function saveImage(folder: string, tool: string, bytes: Buffer): Promise<void> {
  const names = await readFolder(folder);
  for (const name of names) {
    const file = path.join(folder, name);
    const entry = await fs.lstat(file);
    if (entry.isFile() && entry.size === bytes.length && bytes.equals(await fs.readFile(file))) return;
  }
  const stem = tool.replace(/[^\w-]/g, "_").slice(0, 60);
  const number = names.filter((name) => name.startsWith(`${stem}-`)).length + 1;
  const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 6);
  const extension = imageTypeOf(bytes)?.replace("image/", "") ?? "";
  await fs.writeFile(path.join(folder, `${stem}-${number}-${digest}.${extension}`), bytes, { flag: "wx" });
}
