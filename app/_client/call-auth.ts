import { isRecord } from "@/server/core/json";
import { UNANSWERED } from "./describe-error";

type AuthAction = "sign-in/email" | "sign-out" | "change-password" | "redeem-link";

/** Calls an endpoint that sets or clears the session cookie. */
export async function callAuth(action: AuthAction, input: object = {}): Promise<void> {
  const request = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(input),
  };
  const response = await fetch(`/api/auth/${action}`, request).catch(() => null);
  if (response?.ok) return;
  const body: unknown = await response?.json().catch(() => null);
  throw new Error(isRecord(body) && typeof body.message === "string" ? body.message : UNANSWERED);
}
