/** Why a sign-in through the identity provider did not work. The sign-in page shows no text from its address. */
export const SIGN_ON_REFUSALS = {
  unreachable:
    "The identity provider cannot be reached, or is not set up right. Try again later, or sign in with a password. The server's log has the cause.",
  failed: "The sign-in was cancelled, took too long or was refused. Try again.",
  unverified: "The identity provider gave no verified email address for you. Verify it there, and try again.",
  "not-allowed":
    "Your address is not in an allowed domain. Ask an admin to invite it, or to add its domain to MUSTER_OIDC_DOMAINS.",
  removed: "You were removed from this team. Ask an admin for an invitation to your address.",
  "no-owner": "The owner has to create their account first.",
  "needs-password": "Your address already has an account here. Enter its password once, to connect the two.",
  taken: "Your address belongs to an account that is connected to another identity. Ask an admin.",
} as const;
export type SignOnRefusal = keyof typeof SIGN_ON_REFUSALS;

/** Any code that is not Muster's own comes from the provider or from better-auth. */
export function toRefusal(code: string): SignOnRefusal {
  return Object.hasOwn(SIGN_ON_REFUSALS, code) ? (code as SignOnRefusal) : "failed";
}

/** Sends the browser to the identity provider, and afterwards to `next`. */
export function signOnPath(next: string): string {
  return `/api/auth/oidc?${new URLSearchParams({ next }).toString()}`;
}
