import { getHTTPStatusCodeFromError } from "@trpc/server/http";
import { z } from "zod";
import { isMusterError } from "@/server/core/errors";
import { validate } from "@/server/core/validate";
import type { Platform } from "@/server/platform/platform";
import { authFor } from "@/server/team/auth";
import { beginSignOn, finishSignOn } from "@/server/team/oidc/sign-on";
import { recordPasswordChange } from "@/server/team/password-change";
import { redeemLink, redemptionSchema } from "@/server/team/redeem-link";
import { toApiError } from "./trpc";

/** better-auth has many more endpoints. These are all that Muster opens. */
const OPEN_ACTIONS = ["sign-in/email", "sign-out", "change-password"];

const changedAccountSchema = z.object({ user: z.object({ id: z.string() }) });
const noPasswordSchema = z.object({ code: z.literal("CREDENTIAL_ACCOUNT_NOT_FOUND") });

export async function handleAuth(platform: Platform, request: Request): Promise<Response> {
  const action = new URL(request.url).pathname.replace("/api/auth/", "");
  const { oidc } = platform.env;
  const isPost = request.method === "POST";
  if (oidc && !isPost && action === "oidc") return beginSignOn(platform, oidc, request);
  if (oidc && !isPost && action === "callback/oidc") return finishSignOn(platform, oidc, request);
  if (isPost && action === "redeem-link") return redeemAndSignIn(platform, request);
  if (!isPost || !OPEN_ACTIONS.includes(action)) {
    return Response.json(
      { message: "There is no such endpoint. Accounts are by invitation." },
      { status: 404 },
    );
  }
  const response = await (await authFor(platform)).handler(request);
  if (action === "change-password" && response.ok) {
    const { user } = changedAccountSchema.parse(await response.clone().json());
    await recordPasswordChange(platform, user.id);
  }
  if (
    action === "change-password" &&
    noPasswordSchema.safeParse(
      await response
        .clone()
        .json()
        .catch(() => null),
    ).success
  ) {
    const message =
      "You sign in through the identity provider, and have no password here. An admin's reset link sets one.";
    return Response.json({ message }, { status: 400 });
  }
  if (response.status !== 429) return response;
  const waitSeconds = response.headers.get("x-retry-after") ?? "60";
  return Response.json(
    { message: `Too many tries. Try again in ${waitSeconds} seconds.` },
    { status: 429, headers: { "retry-after": waitSeconds } },
  );
}

async function redeemAndSignIn(platform: Platform, request: Request): Promise<Response> {
  try {
    const redemption = validate(redemptionSchema, await request.json().catch(() => null));
    const { email } = await redeemLink(platform, redemption);
    const body = { email, password: redemption.password };
    return await (
      await authFor(platform)
    ).api.signInEmail({ body, headers: request.headers, asResponse: true });
  } catch (error) {
    if (!isMusterError(error)) throw error;
    return Response.json(
      { message: error.message },
      { status: getHTTPStatusCodeFromError(toApiError(error)) },
    );
  }
}
