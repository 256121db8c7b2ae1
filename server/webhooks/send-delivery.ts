import { errorMessage, systemCode } from "@/server/core/errors";
import type { Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { proxiedFetch } from "@/server/platform/proxies";
import { publicUrl } from "@/server/platform/public-url";
import { installationSecret, unseal } from "@/server/platform/secrets";
import { fromStored } from "@/server/core/stored";
import { messageBody, signatureHeaders } from "./message";
import { webhookEventSchema } from "./queue-event";

const ANSWER_LIMIT_MS = 10_000;
const UNREADABLE =
  "Its address cannot be decrypted. Give every machine the same MUSTER_SECRET, or add the webhook again";

export interface Answer {
  isAccepted: boolean;
  text: string;
  /** How long the receiver asked to be left alone. */
  retryAfterMs?: number;
}

/** One try. It follows no redirect and reads no body, so an event reaches one address and nothing comes back. */
export async function sendDelivery(
  platform: Platform,
  webhook: Rows.Webhook,
  { id, eventJson, createdAt }: Pick<Rows.WebhookDelivery, "id" | "eventJson" | "createdAt">,
): Promise<Answer> {
  const key = await installationSecret(platform.env);
  const [url, secret] = [unseal(key, webhook.sealedUrl), unseal(key, webhook.sealedSecret)];
  if (url === null || secret === null) return { isAccepted: false, text: UNREADABLE };
  const body = messageBody(fromStored(webhookEventSchema, eventJson), createdAt, await publicUrl(platform));
  const headers = { "content-type": "application/json", "user-agent": "Muster" };
  const signal = AbortSignal.timeout(ANSWER_LIMIT_MS);
  try {
    const response = await proxiedFetch(platform.env.variables)(url, {
      ...{ method: "POST", redirect: "manual", body, signal },
      headers: { ...headers, ...signatureHeaders(secret, id, body) },
    });
    await response.body?.cancel().catch(() => undefined);
    return readAnswer(response);
  } catch (error) {
    if (signal.aborted) return { isAccepted: false, text: `No answer within ${ANSWER_LIMIT_MS / 1000} s` };
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return { isAccepted: false, text: `No connection (${systemCode(cause) ?? errorMessage(cause)})` };
  }
}

function readAnswer({ ok, status, headers }: Response): Answer {
  const advice = status >= 300 && status < 400 ? ". Redirects are not followed: give the final address" : "";
  const retryAfterMs = Number(headers.get("retry-after")) * 1000 || 0;
  return { isAccepted: ok, text: `HTTP ${status}${advice}`, retryAfterMs };
}
