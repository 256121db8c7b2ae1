import { isUtf8 } from "node:buffer";
import { MusterError } from "@/server/core/errors";
import { LOST_CHARACTER } from "@/server/core/text/lost-characters";
import { encodingOf } from "@/server/platform/decode-text.mjs";
import { applyEdit, type Edit, inStyleOf } from "./text-edits";

const CONVERT = "To work on those characters, first convert the file with a command such as iconv.";

/** A file's content in a form that gives the same bytes again, byte order mark included. */
interface EditableText {
  text: string;
  /** "unknown" is any encoding that extends ASCII, such as Windows-1252. Its `text` has a character for each byte. */
  encoding: "utf-8" | "utf-16le" | "utf-16be" | "unknown";
}

/** The bytes that replace a file's, in its encoding where that is known. `note` tells the agent when it was not. */
export function rewriteBytes(
  previous: Buffer,
  content: string,
  name: string,
): { bytes: Buffer; note: string } {
  const { text, encoding } = toEditable(previous);
  if (encoding !== "unknown")
    return { bytes: toBytes({ text: inStyleOf(text, content), encoding }), note: "" };
  if (content.includes(LOST_CHARACTER)) {
    throw new MusterError(
      "invalid-input",
      `${name} is not UTF-8, and each U+FFFD in your content would destroy a character of it, so nothing was changed. Use edit_file, which keeps them. ${CONVERT}`,
    );
  }
  const note = " It was in another encoding and is now UTF-8: mention that in your answer.";
  return { bytes: Buffer.from(inStyleOf(text, content)), note };
}

/** Leaves every byte outside the matches as it was. */
export function editBytes(previous: Buffer, edit: Edit, name: string): { bytes: Buffer; places: number } {
  const { text, encoding } = toEditable(previous);
  if (encoding === "unknown") requireAsciiEdit(text, edit, name);
  const edited = applyEdit(text, edit);
  return { bytes: toBytes({ text: edited.text, encoding }), places: edited.places };
}

function requireAsciiEdit(text: string, { oldText, newText }: Edit, name: string): void {
  const refuse = (reason: string): never => {
    throw new MusterError("invalid-input", `${name} is not UTF-8, ${reason}`);
  };
  if (text.includes("\0")) refuse("and cannot be edited as text.");
  if (/\P{ASCII}/u.test(oldText + newText)) {
    refuse(`so old_string and new_string can hold only ASCII. Edit around its other characters. ${CONVERT}`);
  }
  // In Shift JIS, GBK and Big5, the second byte of a character can look like an ASCII letter.
  const before = text.split(oldText.split(/\r?\n/, 1)[0] ?? "").slice(0, -1);
  if (/^[0-9@-~]/.test(oldText) && before.some((part) => part.charCodeAt(part.length - 1) > 0x7f)) {
    refuse("and old_string may start in the middle of a character. Start it at a space or a line's start.");
  }
}

function toEditable(bytes: Buffer): EditableText {
  const encoding = encodingOf(bytes);
  if ((encoding === "utf-16le" || encoding === "utf-16be") && bytes.length % 2 === 0) {
    const units = encoding === "utf-16be" ? Buffer.from(bytes).swap16() : bytes;
    return { text: units.toString("utf16le"), encoding };
  }
  return isUtf8(bytes)
    ? { text: bytes.toString("utf8"), encoding: "utf-8" }
    : { text: bytes.toString("latin1"), encoding: "unknown" };
}

function toBytes({ text, encoding }: EditableText): Buffer {
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  return Buffer.from(text, encoding === "unknown" ? "latin1" : encoding);
}
