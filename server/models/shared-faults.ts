import type { ProviderFault } from "./provider-fault";

const UNKNOWN_MODEL_CODES = /^(model_not_found|model_decommissioned|invalid_model|deploymentnotfound)$/;
/** Several servers answer 400 for a model that they lack, or that no agent could work with. */
const UNKNOWN_MODEL_WORDS =
  /\bmodel\b( ["'`]?[^\s,]+["'`]?)? (was |is )?(not found|(does )?not exist)|(no such|unknown|invalid|unsupported) model\b(?! (output|param|response))|not a valid model|model identifier is invalid|does not support tools/i;
/** The Responses API answers 404 for a part of one conversation too. */
const MISSING_ITEM_WORDS = /\b(item|response) with id\b/i;

const UNREACHABLE_WORDS =
  /\bE(CONNREFUSED|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH)\b|connection ?(refused|error|failed)|(unable to|cannot|could not) connect|error sending request|loading model|service unavailable|bad gateway/i;

/** Whether a refused request says that no request for this model can succeed. Any other 404 means a wrong address. */
export function namesUnknownModel(report: {
  status: number | undefined;
  message: string;
  codes: string[];
}): boolean {
  const { status, message, codes } = report;
  if (codes.some((code) => UNKNOWN_MODEL_CODES.test(code))) return true;
  if (status === 404) return !MISSING_ITEM_WORDS.test(message);
  return (status === undefined || status < 500) && UNKNOWN_MODEL_WORDS.test(message);
}

/** Whether the fault alone shows that the provider is down, whatever was asked. A 500 or a time-out does not. */
export function showsOutage({ kind, status, detail }: ProviderFault): boolean {
  if (kind === "rate-limit") return status === 529 || /overloaded/i.test(detail);
  return kind === "passing" && (status === 502 || status === 503 || UNREACHABLE_WORDS.test(detail));
}
