import os from "node:os";
import path from "node:path";
import { z } from "zod";
import { DAY_MS, MINUTE_MS } from "@/server/core/time";
import { validate } from "@/server/core/validate";
import { type OidcSettings, oidcSettings, oidcVariablesSchema } from "./oidc-settings";

export type Variables = Readonly<Record<string, string | undefined>>;

const milliseconds = z.coerce.number().int().positive();

const schema = z.object({
  MUSTER_HOME: z.string().optional(),
  MUSTER_DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must start with postgresql://. Leave it unset to use SQLite.")
    .optional(),
  MUSTER_URL: z
    .url({ protocol: /^https?$/, error: "must be an address like https://muster.example.com" })
    .optional(),
  MUSTER_ENGINE: z.enum(["local", "inngest"]).default("local"),
  MUSTER_MODEL: z.string().optional(),
  MUSTER_HOST_NAME: z.string().optional(),
  MUSTER_LEASE_MS: milliseconds.min(200).default(8000),
  MUSTER_SLICE_MS: milliseconds.default(75 * MINUTE_MS),
  MUSTER_PERMISSION_MS: milliseconds.max(DAY_MS).default(5 * MINUTE_MS),
  MUSTER_OUTAGE_MS: milliseconds.max(DAY_MS).default(MINUTE_MS),
  MUSTER_TRACE_FLUSH_MS: milliseconds.max(DAY_MS).default(500),
  ...oidcVariablesSchema.shape,
  MUSTER_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).optional(),
});

export interface Environment {
  /** The data folder. */
  home: string;
  databaseUrl: string | undefined;
  publicUrl: string | undefined;
  engine: "local" | "inngest";
  model: string | undefined;
  /** Names this machine, for work that must stay where its files are. */
  host: string;
  /** What other machines call it. That can change, while an open platform's `host` does not. */
  networkName: string;
  leaseMs: number;
  sliceMs: number;
  /** How long a permission request waits for a person. */
  permissionMs: number;
  /** How long an agent waits for a provider that is down, before its run pauses. */
  outageMs: number;
  /** How long a process that is leaving waits for the collector of traces. */
  traceFlushMs: number;
  oidc: OidcSettings | undefined;
  logLevel: z.infer<typeof schema>["MUSTER_LOG_LEVEL"];
  /** Everything, unparsed: for provider keys, and for the variables that commands are given. */
  variables: Variables;
}

export function readEnvironment(variables: Variables = process.env): Environment {
  const nonEmpty = Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
  const parsed = validate(schema, nonEmpty);
  const networkName = parsed.MUSTER_HOST_NAME ?? os.hostname();
  return {
    home: path.resolve(parsed.MUSTER_HOME ?? path.join(os.homedir(), ".muster")),
    databaseUrl: parsed.MUSTER_DATABASE_URL,
    publicUrl: parsed.MUSTER_URL?.replace(/\/+$/, ""),
    engine: parsed.MUSTER_ENGINE,
    model: parsed.MUSTER_MODEL,
    host: networkName,
    networkName,
    leaseMs: parsed.MUSTER_LEASE_MS,
    sliceMs: parsed.MUSTER_SLICE_MS,
    permissionMs: parsed.MUSTER_PERMISSION_MS,
    outageMs: parsed.MUSTER_OUTAGE_MS,
    traceFlushMs: parsed.MUSTER_TRACE_FLUSH_MS,
    oidc: oidcSettings(parsed),
    logLevel: parsed.MUSTER_LOG_LEVEL,
    variables: { ...variables },
  };
}
