import { useEffect, useEffectEvent } from "react";
import { useIsTabVisible } from "@/app/_ui/use-is-tab-visible";

/** A browser allows six connections to a host, and the page needs the others. */
const MAX_STREAMS = 2;

let openStreams = 0;

/**
 * Keeps a subscription open while the tab is in view and a connection is free, so its caller must also poll.
 * It subscribes again when `key` changes, and not at all while that is null.
 */
export function useStream(key: string | null, subscribe: () => { unsubscribe: () => void }): void {
  const open = useEffectEvent(subscribe);
  const isVisible = useIsTabVisible();
  useEffect(() => {
    if (key === null || !isVisible || openStreams >= MAX_STREAMS) return;
    const stream = open();
    openStreams++;
    return () => {
      openStreams--;
      stream.unsubscribe();
    };
  }, [key, isVisible]);
}
