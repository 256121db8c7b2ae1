import type { Auth, BetterAuthOptions } from "better-auth";
import { betterAuth } from "better-auth/minimal";
import { prismaAdapter } from "better-auth/adapters/prisma";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "@/server/core/team/account";
import { dialectOf } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { installationSecret } from "@/server/platform/secrets";
import { PEER_ADDRESS_HEADER } from "@/server/web/request-headers";

const SIGNED_IN_SECONDS = 30 * 24 * 60 * 60;
const PASSWORD_TRIES = { window: 60, max: 10 };

const instances = new WeakMap<Platform["db"], Promise<Auth>>();

/** better-auth keeps the passwords and the session cookies. Muster itself makes the accounts. */
export function authFor(platform: Platform): Promise<Auth> {
  const instance = instances.get(platform.db) ?? authOptions(platform).then((options) => betterAuth(options));
  instances.set(platform.db, instance);
  instance.catch(() => instances.delete(platform.db));
  return instance;
}

export async function authOptions(platform: Platform): Promise<BetterAuthOptions> {
  const { db, env, log } = platform;
  return {
    baseURL: new URL(await publicUrl(platform)).origin,
    secret: await installationSecret(env),
    database: prismaAdapter(db, { provider: dialectOf(env) }),
    session: { modelName: "signInSession", expiresIn: SIGNED_IN_SECONDS, disableSessionRefresh: true },
    account: { modelName: "signInAccount" },
    verification: { modelName: "signInVerification" },
    emailAndPassword: {
      enabled: true,
      disableSignUp: true,
      minPasswordLength: MIN_PASSWORD_LENGTH,
      maxPasswordLength: MAX_PASSWORD_LENGTH,
    },
    rateLimit: {
      enabled: true,
      customRules: { "/sign-in/email": PASSWORD_TRIES, "/change-password": PASSWORD_TRIES },
    },
    advanced: {
      cookiePrefix: "muster",
      ipAddress: { ipAddressHeaders: [PEER_ADDRESS_HEADER] },
      // The web server has refused foreign origins already, and it knows every name that Muster answers to.
      disableCSRFCheck: true,
    },
    telemetry: { enabled: false },
    logger: { level: "error", log: (_level, message) => log.error(message) },
  };
}
