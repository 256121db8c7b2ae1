import { isTRPCClientError } from "@trpc/client";
import type { ApiRouter } from "@/server/api/router";
import { errorMessage } from "@/server/core/errors";

export const UNANSWERED = "Muster's server did not answer. Check that it is running.";

/** The HTTP status of a failed call, or undefined when no answer came. */
export function statusOf(error: unknown): number | undefined {
  return isTRPCClientError<ApiRouter>(error) ? error.data?.httpStatus : undefined;
}

export function describeError(error: unknown): string {
  const isUnanswered = isTRPCClientError(error) && statusOf(error) === undefined;
  return isUnanswered ? UNANSWERED : errorMessage(error);
}
