import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { type Role, ROLES } from "@/server/core/team/actor";

const isSafeAddress = (text: string): boolean => {
  const url = URL.parse(text);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url?.hostname ?? "");
  return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback);
};

export const oidcVariablesSchema = z.object({
  MUSTER_OIDC_ISSUER: z
    .string()
    .trim()
    .refine(isSafeAddress, "must be an address like https://login.example.com. Only loopback may use http.")
    .optional(),
  MUSTER_OIDC_CLIENT_ID: z.string().trim().optional(),
  MUSTER_OIDC_CLIENT_SECRET: z.string().trim().optional(),
  MUSTER_OIDC_DOMAINS: z
    .string()
    .transform((text): string[] => text.toLowerCase().match(/[^\s,@][^\s,]*/g) ?? [])
    .refine(
      (domains) => domains.every((domain) => /^(\*|[a-z\d-]+(\.[a-z\d-]+)+)$/.test(domain)),
      "must be domains with commas between, like example.com,example.org, or * for any",
    )
    .default([]),
  MUSTER_OIDC_ROLE: z.string().trim().toLowerCase().pipe(z.enum(ROLES)).default("viewer"),
  MUSTER_OIDC_NAME: z.string().trim().default("single sign-on"),
});

export interface OidcSettings {
  /** Without a closing slash. */
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** Whose addresses may join without an invitation. A star stands for all. */
  domains: string[];
  role: Role;
  /** Completes "Continue with …". */
  name: string;
}

export function oidcSettings(variables: z.infer<typeof oidcVariablesSchema>): OidcSettings | undefined {
  const { MUSTER_OIDC_ISSUER: issuer, MUSTER_OIDC_CLIENT_ID: clientId } = variables;
  const { MUSTER_OIDC_CLIENT_SECRET: clientSecret, MUSTER_OIDC_DOMAINS: domains } = variables;
  if (!issuer && !clientId && !clientSecret) return undefined;
  if (!issuer || !clientId || !clientSecret) {
    const missing = issuer ? (clientId ? "CLIENT_SECRET" : "CLIENT_ID") : "ISSUER";
    throw new MusterError(
      "invalid-input",
      `MUSTER_OIDC_${missing} is not set. Single sign-on needs an issuer, a client id and a client secret.`,
    );
  }
  const { MUSTER_OIDC_ROLE: role, MUSTER_OIDC_NAME: name } = variables;
  return { issuer: issuer.replace(/\/+$/, ""), clientId, clientSecret, domains, role, name };
}
