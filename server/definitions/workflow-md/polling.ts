import { fieldAt, findJson } from "./json-output";

export const DEFAULT_POLL_INTERVAL_MS = 1000;
const UNFINISHED =
  /^(pending|queued|waiting|scheduled|created|accepted|submitted|start(ing|ed)|running|processing|in.?progress)$/i;

/** Puts the first response's fields into a filled poll address. Null when it lacks one, which fails the task. */
export function resolvePollUrl(pollUrl: string, firstResponse: string): string | null {
  const json = findJson(firstResponse);
  const missing: string[] = [];
  const url = pollUrl.replace(/(?<=[/=]):([A-Za-z_]\w*)/g, (_, field: string) => {
    const value = fieldAt(json, field) ?? fieldAt(json, `data.${field}`);
    if (typeof value === "string" || typeof value === "number")
      return encodeURIComponent(String(value).toWellFormed());
    missing.push(field);
    return "";
  });
  return missing.length > 0 ? null : url;
}

/** Whether a polled response says that the work is still going on. */
export function isStillRunning(httpStatus: number, body: string): boolean {
  const json = findJson(body);
  const status = fieldAt(json, "status") ?? fieldAt(json, "state");
  return (
    httpStatus === 202 ||
    fieldAt(json, "done") === false ||
    (typeof status === "string" && UNFINISHED.test(status))
  );
}
