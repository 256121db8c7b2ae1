import { z } from "zod";
import { storedObject } from "@/server/core/stored";

/** The formats that every provider takes. A browser runs no script in any of them. */
const SIGNATURES = {
  "image/png": /^\x89PNG\r\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF[^]{4}WEBP/,
};
export type ImageType = keyof typeof SIGNATURES;

/** In base64 that is 5 MB, the lowest limit among the providers. */
export const MAX_IMAGE_BYTES = 3_750_000;
export const MAX_IMAGES_PER_RESULT = 4;

/** An image that a tool gave, with its `data` in base64. */
export const toolImageSchema = storedObject({ mediaType: z.string(), data: z.string() });
export type ToolImage = z.infer<typeof toolImageSchema>;

/** By content, since names and labels are often wrong and providers refuse a mismatch. */
export function imageTypeOf(bytes: Uint8Array): ImageType | null {
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  return (Object.keys(SIGNATURES) as ImageType[]).find((type) => SIGNATURES[type].test(start)) ?? null;
}
