import { RateLimiterMemory } from "rate-limiter-flexible";
import { hashBearerSecret } from "@/server/team/bearer-secret";

export const REQUESTS_PER_MINUTE = 600;

const limiter = new RateLimiterMemory({ points: REQUESTS_PER_MINUTE, duration: 60 });

/** Counts one request of a valid token. Each server process counts by itself. */
export async function countRequest(token: string): Promise<{ remaining: number; resetSeconds: number }> {
  const { consumedPoints, msBeforeNext } = await limiter.penalty(hashBearerSecret(token));
  return { remaining: REQUESTS_PER_MINUTE - consumedPoints, resetSeconds: Math.ceil(msBeforeNext / 1000) };
}
