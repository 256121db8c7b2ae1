export type ErrorCode =
  | "invalid-input"
  | "invalid-script"
  | "invalid-workflow"
  | "too-large"
  | "not-found"
  | "conflict"
  | "not-configured"
  | "unauthenticated"
  | "forbidden"
  | "unavailable";

/** A refusal that a person can act on. Its message names the cause and the fix. */
export class MusterError extends Error {
  override readonly name = "MusterError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** Next.js evaluates a module once per bundle, so `instanceof` cannot be trusted across them. */
export function isMusterError(error: unknown): error is MusterError {
  return error instanceof Error && error.name === "MusterError";
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or database error, such as `ENOENT` or `P2002`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** What to tell a person when `error` comes from a full disk, whether a file or either database met it. */
export function describeFullDisk(error: unknown): string | undefined {
  if (!/SQLITE_FULL|ENOSPC|No space left on device/.test(errorMessage(error))) return undefined;
  return "The disk is full, so this was not saved. All that was saved before is safe. Free some space and try again.";
}
