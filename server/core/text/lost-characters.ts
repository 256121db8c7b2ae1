/** What decoding puts in place of bytes that are not UTF-8. */
export const LOST_CHARACTER = "\uFFFD";

export const LOST_CHARACTER_CAUSE =
  "a character could not be read and became U+FFFD, as happens when a file is not UTF-8. Save the file as UTF-8.";

/** The first line on which decoding lost a character, counting from 1. */
export function lineWithLostCharacter(text: string): number | null {
  const offset = text.indexOf(LOST_CHARACTER);
  return offset < 0 ? null : text.slice(0, offset).split("\n").length;
}

/** A sentence that names that line, or none. */
export function lostCharacterWarnings(text: string): string[] {
  const line = lineWithLostCharacter(text);
  return line === null ? [] : [`Line ${line}: ${LOST_CHARACTER_CAUSE}`];
}
