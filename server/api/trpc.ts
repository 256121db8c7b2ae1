import { initTRPC, type TRPC_ERROR_CODE_KEY, TRPCError } from "@trpc/server";
import { z } from "zod";
import { describeFullDisk, type ErrorCode, isMusterError, type MusterError } from "@/server/core/errors";
import { describeIssues } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import type { SharedEvents } from "./shared-events";

const TRPC_CODES: Record<ErrorCode, TRPC_ERROR_CODE_KEY> = {
  "invalid-input": "BAD_REQUEST",
  "invalid-script": "BAD_REQUEST",
  "invalid-workflow": "BAD_REQUEST",
  "too-large": "PAYLOAD_TOO_LARGE",
  "not-found": "NOT_FOUND",
  conflict: "CONFLICT",
  "not-configured": "PRECONDITION_FAILED",
  unauthenticated: "UNAUTHORIZED",
  forbidden: "FORBIDDEN",
  unavailable: "SERVICE_UNAVAILABLE",
};

export interface ApiContext extends Context {
  /** Throws once the request's credentials have stopped being valid. */
  checkCredentials?: () => Promise<unknown>;
  /** Only over HTTP. */
  sharedEvents?: SharedEvents;
}

/** How long a stream may go on sending to someone who has been removed, or whose token is revoked. */
const CREDENTIALS_FRESH_MS = 5000;

export function describeUnexpected(error: unknown): string {
  return describeFullDisk(error) ?? "Something went wrong on the server. Its log has the cause.";
}

/** Gives a refusal the HTTP status of its code. */
export function toApiError(error: MusterError): TRPCError {
  return new TRPCError({ code: TRPC_CODES[error.code], message: error.message, cause: error });
}

function readableMessage({ code, cause, message }: TRPCError): string {
  if (isMusterError(cause)) return cause.message;
  if (code === "INTERNAL_SERVER_ERROR") return describeUnexpected(cause);
  return cause instanceof z.ZodError ? describeIssues(cause.issues) : message;
}

const trpc = initTRPC.context<ApiContext>().create({
  // Keeps stack traces out of answers, whatever NODE_ENV says.
  isDev: false,
  sse: { ping: { enabled: true, intervalMs: 5000 }, client: { reconnectAfterInactivityMs: 15_000 } },
  errorFormatter({ shape, error }) {
    const refusal = isMusterError(error.cause) ? error.cause : undefined;
    const data = { ...shape.data, musterCode: refusal?.code, line: refusal?.line };
    return { ...shape, message: readableMessage(error), data };
  },
});

/** A stream outlives its procedure's call, so its errors and its credentials are seen to here. */
async function* guardStream(ctx: ApiContext, events: AsyncIterable<unknown>): AsyncIterable<unknown> {
  let checkedAt = Date.now();
  try {
    for await (const event of events) {
      if (Date.now() - checkedAt > CREDENTIALS_FRESH_MS) {
        await ctx.checkCredentials?.();
        checkedAt = Date.now();
      }
      yield event;
    }
  } catch (error) {
    throw isMusterError(error) ? toApiError(error) : error;
  }
}

export const router = trpc.router;

/** Every procedure has a signed-in actor. The service that it calls checks the role. */
export const procedure = trpc.procedure.use(async ({ ctx, next, type }) => {
  const result = await next();
  if (!result.ok) throw isMusterError(result.error.cause) ? toApiError(result.error.cause) : result.error;
  if (type !== "subscription") return result;
  return { ...result, data: guardStream(ctx, result.data as AsyncIterable<unknown>) };
});

export const idSchema = z.string().regex(/^[\w-]{1,200}$/, "Give an id, which is letters, digits, _ and -.");
export const byId = z.object({ id: idSchema });

/** A mutation that only calls `service`, which validates its own input and must therefore get it unparsed. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- tRPC infers the procedure's type
export function mutationOf<Input, Output>(service: (ctx: Context, input: Input) => Promise<Output>) {
  return procedure.input(z.custom<Input>()).mutation(({ ctx, input }) => service(ctx, input as Input));
}
