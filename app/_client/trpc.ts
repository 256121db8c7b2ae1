import { createTRPCContext } from "@trpc/tanstack-react-query";
import type { ApiRouter } from "@/server/api/router";

export type { ApiInputs, ApiOutputs } from "@/server/api/router";

export const { TRPCProvider, useTRPC, useTRPCClient } = createTRPCContext<ApiRouter>();
