import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { toast } from "sonner";
import { signInPath } from "@/server/core/team/sign-in-path";
import { describeError, statusOf } from "./describe-error";

declare module "@tanstack/react-query" {
  interface Register {
    mutationMeta: {
      /** Leaves out the toast that a failure otherwise gets. */
      showsOwnError?: boolean;
      /** Leaves out the refresh of the page's queries that otherwise follows. */
      changesNothing?: boolean;
    };
  }
}

const MAX_RETRIES = 2;

/** Every mutation refreshes what is on the page, and reports its failure, so that no page has to. */
export function createQueryClient(): QueryClient {
  const client: QueryClient = new QueryClient({
    defaultOptions: {
      // The server is often on this machine, where it answers while the browser is offline.
      queries: {
        networkMode: "always",
        retry: (failures, error) => failures < MAX_RETRIES && (statusOf(error) ?? 500) >= 500,
      },
      mutations: { networkMode: "always" },
    },
    queryCache: new QueryCache({
      onError(error) {
        if (statusOf(error) === 401) location.assign(signInPath(location.pathname + location.search));
      },
    }),
    mutationCache: new MutationCache({
      onError(error, _input, _result, mutation) {
        if (!mutation.meta?.showsOwnError) toast.error(describeError(error));
      },
      // A refusal refreshes too: it often means that a teammate was first.
      async onSettled(_data, _error, _input, _result, mutation) {
        if (!mutation.meta?.changesNothing) await client.invalidateQueries();
      },
    }),
  });
  return client;
}
