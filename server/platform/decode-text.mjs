// Plain JavaScript, because the search thread runs it unbundled.
import { decodeBuffer, DecodeStream, getEncoding } from "encoding-sniffer";

/** Only a byte order mark counts. With more bytes, a `<meta charset>` in a file would change its encoding. */
const OPTIONS = { defaultEncoding: "utf-8", maxBytes: 3 };

/**
 * UTF-8, or UTF-16 with a byte order mark. Bytes that fit neither become U+FFFD.
 * @param {Buffer} bytes
 * @returns {string}
 */
export function decodeText(bytes) {
  return decodeBuffer(bytes, OPTIONS);
}

/**
 * `decodeText` for a file that may not fit in memory.
 * @returns {import("node:stream").Transform}
 */
export function decodingStream() {
  return new DecodeStream(OPTIONS);
}

/**
 * The encoding that `decodeText` reads these bytes in, in lower case.
 * @param {Buffer} bytes
 * @returns {string}
 */
export function encodingOf(bytes) {
  return getEncoding(bytes, OPTIONS).toLowerCase();
}
