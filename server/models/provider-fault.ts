import { errorMessage, systemCode } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import { storableText } from "@/server/core/text/text";
import { describesOverflow } from "./overflow-words";
import type { Provider } from "./providers";
import { namesUnknownModel } from "./shared-faults";

export type FaultKind =
  | "auth"
  | "quota"
  /** The provider lacks the model, or is not at that address. */
  | "unknown-model"
  | "rate-limit"
  | "context-length"
  /** Signed reasoning in the conversation no longer fits its system prompt, tools or key. */
  | "stale-reasoning"
  | "refused"
  | "cut-off"
  /** It may go away by itself. */
  | "passing"
  /** The same request would fail the same way again. */
  | "rejected";

export interface ProviderFault {
  kind: FaultKind;
  /** The provider's own words, with keys masked. */
  detail: string;
  retryAfterMs: number | null;
  /** The HTTP status, where there was one. */
  status?: number;
}

/** A provider that asks for a longer wait has run out of an allowance, whatever it calls it. */
const MAX_RETRY_AFTER_MS = 60 * 60_000;
const MAX_DETAIL_LENGTH = 600;

/** The `code`, `type`, `status` and `reason` values of the providers' error bodies, the most telling first. */
const KINDS_BY_CODE: [FaultKind, RegExp][] = [
  ["quota", /^(insufficient_quota|billing_\w+|usage_limit_reached|enforced_spend_limit_reached)$/],
  ["auth", /^(authentication_error|permission_error|invalid_api_key|api_key_\w+|unauthenticated)$/],
  ["context-length", /^(context_length_exceeded|exceed_context_size_error|request_too_large)$/],
  ["refused", /^(content_filter|content_policy_violation|invalid_prompt)$/],
  ["rate-limit", /^(rate_limit_error|rate_limit_exceeded|resource_exhausted|overloaded_error)$/],
];

const KINDS_BY_STATUS: Record<number, FaultKind> = {
  401: "auth",
  402: "quota",
  403: "auth",
  408: "passing",
  409: "passing",
  413: "context-length",
  429: "rate-limit",
  529: "rate-limit",
};

// Anthropic, Google and most compatible servers report this under a generic code, so only the words tell.
const SPENT_WORDS =
  /credit balance is too low|insufficient (balance|credits?|funds|quota)|reached your .{0,30}usage limits?|spend(ing)? (cap|limit)|credits are depleted|free-models-per-day/i;
/** Google uses these words for a limit per minute too, but then gives a time to wait. */
const QUOTA_WORDS = /exceeded your current quota|per day/i;
const STALE_WORDS = [
  /bound to a different conversation|(invalid|corrupted)\W+(thought )?signature|encrypted content/i,
  /thinking\W+blocks .{0,60}cannot be modified|text content blocks must (be non-empty|contain non-whitespace)/i,
  // Some servers send reasoning that they do not take back.
  /messages\W.{0,80}reasoning.{0,80}(unsupported|not supported|not permitted)/i,
];
/** OpenRouter answers 403 when it blocks one prompt, which says nothing about the key. */
const BLOCKED_WORDS = /moderation|flagged|guardrail/i;

interface ErrorReport {
  status: number | undefined;
  message: string;
  codes: string[];
  /** Google's typed details, and OpenRouter's metadata. */
  details: Record<string, unknown>[];
  headers: Record<string, unknown>;
  resetsAtSeconds: unknown;
}

/** Sorts whatever a provider's SDK threw, or sent as an error inside a stream. */
export function classifyFault(error: unknown, provider: Pick<Provider, "key">): ProviderFault {
  const report = readReport(error);
  const retryAfterMs = readRetryAfterMs(report);
  const status = report.status && report.status >= 300 ? ` (HTTP ${report.status})` : "";
  const detail = storableText(maskKeys(report.message, provider.key).trim(), MAX_DETAIL_LENGTH) + status;
  const kind = kindOf(report, retryAfterMs);
  const resetMs = kind === "quota" ? readResetMs(report) : null;
  return { kind, detail, retryAfterMs: retryAfterMs ?? resetMs, status: report.status };
}

/** Completes a fault's detail into a message that names the cause and the fix. */
export function describeFault(
  { kind, detail }: ProviderFault,
  { name, keyVariable, credentials }: Provider,
): string {
  if (kind === "auth") {
    return `${name} rejected the key. Correct ${keyVariable ?? credentials ?? "it in Settings"}. It said: ${detail}`;
  }
  if (kind === "quota") {
    return `The quota or credit at ${name} is spent. Add credit or wait for it to renew. It said: ${detail}`;
  }
  if (kind === "unknown-model" && /support tools/i.test(detail)) {
    return `This model at ${name} cannot call tools, which agents need. Choose another. It said: ${detail}`;
  }
  if (kind === "unknown-model") {
    return `${name} does not serve this model. Check the model's name and the provider's address. It said: ${detail}`;
  }
  return `${name}: ${detail}`;
}

function kindOf(report: ErrorReport, retryAfterMs: number | null): FaultKind {
  const { status, message, codes } = report;
  if (status === 403 && BLOCKED_WORDS.test(message)) return "refused";
  const byCode = KINDS_BY_CODE.find(([, pattern]) => codes.some((code) => pattern.test(code)))?.[0];
  const kind = byCode ?? KINDS_BY_STATUS[status ?? 0];
  // OpenRouter's 402 names a time to wait when it is the calls in flight that use up the credit.
  const isLimit = kind === "rate-limit" || (status === 402 && retryAfterMs !== null);
  if (isLimit) return kindOfLimit(report, retryAfterMs);
  if (SPENT_WORDS.test(message)) return "quota";
  if (namesUnknownModel(report)) return "unknown-model";
  return kind ?? kindOfUnnamed(report);
}

function kindOfLimit({ message, details }: ErrorReport, retryAfterMs: number | null): FaultKind {
  // OpenAI's words for one request that exceeds a whole minute's tokens. No wait can help it.
  if (message.includes("Request too large")) return "context-length";
  const quotas = details
    .flatMap((detail) => records(detail.violations))
    .map(({ quotaId }) => String(quotaId));
  if (quotas.length > 0) return quotas.some((quota) => quota.includes("PerDay")) ? "quota" : "rate-limit";
  if (retryAfterMs !== null) return retryAfterMs > MAX_RETRY_AFTER_MS ? "quota" : "rate-limit";
  return SPENT_WORDS.test(message) || QUOTA_WORDS.test(message) ? "quota" : "rate-limit";
}

function kindOfUnnamed({ status, message }: ErrorReport): FaultKind {
  if (describesOverflow(message)) return "context-length";
  if (STALE_WORDS.some((words) => words.test(message))) return "stale-reasoning";
  return status !== undefined && status >= 300 && status < 500 ? "rejected" : "passing";
}

function readReport(error: unknown): ErrorReport {
  const outer = isRecord(error) ? error : {};
  const [body = outer] = records(parseBody(outer.responseBody));
  const [inner = body] = records(body.error);
  const details = [...records(inner.details), ...records(inner.metadata)];
  const codes = [inner.code, inner.type, inner.status, ...details.flatMap((d) => [d.reason, d.error_code])];
  const status = [outer.statusCode, inner.code].find((code) => typeof code === "number");
  const words = [
    inner.message,
    body.error,
    body.detail,
    outer.responseBody,
    outer.message,
    systemCode(error),
  ];
  const message = words.filter((text) => typeof text === "string").find(Boolean) ?? errorMessage(error);
  const upstream = readUpstream(details);
  return {
    status,
    message: upstream ? `${message}: ${upstream.message}` : message,
    codes: [...codes, ...(upstream?.codes ?? [])]
      .filter((code) => typeof code === "string")
      .map((code) => code.toLowerCase()),
    details,
    headers: records(outer.responseHeaders)[0] ?? {},
    resetsAtSeconds: inner.resets_at,
  };
}

/** OpenRouter says only "Provider returned error", and attaches what the provider said. */
function readUpstream(details: ErrorReport["details"]): ErrorReport | null {
  const raw = details.find((detail) => detail.raw)?.raw;
  return raw ? readReport({ responseBody: typeof raw === "string" ? raw : JSON.stringify(raw) }) : null;
}

function parseBody(body: unknown): unknown {
  try {
    return JSON.parse(String(body));
  } catch {
    return undefined;
  }
}

function records(value: unknown): Record<string, unknown>[] {
  return [value].flat().filter(isRecord);
}

function readRetryAfterMs({ headers, details }: ErrorReport): number | null {
  const header = String(headers["retry-after"]);
  const candidates = [
    Number(headers["retry-after-ms"]),
    Number(header) * 1000,
    Date.parse(header) - Date.now(),
    ...details.map(({ retryDelay }) => Number.parseFloat(String(retryDelay)) * 1000),
  ];
  const delayMs = candidates.find(Number.isFinite);
  return delayMs === undefined ? null : Math.max(0, delayMs);
}

/** The time to a spent allowance's reset, as OpenRouter, a ChatGPT plan or Anthropic states it. */
function readResetMs({ headers, details, message, resetsAtSeconds }: ErrorReport): number | null {
  const [, day, time] = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/.exec(message) ?? [];
  const candidates = [
    Number(headers["x-ratelimit-reset"]),
    ...details.flatMap((detail) => records(detail.headers)).map((sent) => Number(sent["X-RateLimit-Reset"])),
    Number(resetsAtSeconds) * 1000,
    day && time ? Date.parse(`${day}T${time}Z`) : NaN,
  ];
  const resetsAtMs = candidates.find((candidate) => candidate > Date.now());
  return resetsAtMs === undefined ? null : resetsAtMs - Date.now();
}

function maskKeys(text: string, key: string | undefined): string {
  // Servers that need no key are often given a word such as "none", which must not be masked in every sentence.
  const masked = key && key.length >= 6 ? text.replaceAll(key, "[key]") : text;
  return masked.replace(/\b(sk-|AIza)[\w*-]{8,}/g, "[key]");
}
