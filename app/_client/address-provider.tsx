import { NuqsAdapter } from "nuqs/adapters/next/app";
import { type ReactNode, startTransition, useCallback, useLayoutEffect, useRef, useState } from "react";

/**
 * Lets pages keep their choices in the address. Next.js writes each address again once it has rendered it, even when a
 * later choice has replaced it, and a third choice would build on that and lose the second. So this puts the newest back.
 */
export function AddressProvider({ children }: { children: ReactNode }): ReactNode {
  const newest = useRef<URLSearchParams>(null);
  const [rendered, setRendered] = useState<URLSearchParams | null>(null);
  const noteChoice = useCallback((search: URLSearchParams) => {
    newest.current = search;
    // The router starts its own transition in the same task, so both are rendered together.
    startTransition(() => setRendered(search));
    return search;
  }, []);
  useLayoutEffect(() => {
    if (newest.current && newest.current !== rendered)
      history.replaceState(history.state, "", `?${newest.current.toString()}${location.hash}`);
  }, [rendered]);
  return <NuqsAdapter processUrlSearchParams={noteChoice}>{children}</NuqsAdapter>;
}
