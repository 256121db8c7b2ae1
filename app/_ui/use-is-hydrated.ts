import { useSyncExternalStore } from "react";

const subscribe = () => (): void => undefined;

/** False until the page's script has taken over from the server's HTML. */
export function useIsHydrated(): boolean {
  return useSyncExternalStore(
    subscribe,
    () => true,
    () => false,
  );
}
