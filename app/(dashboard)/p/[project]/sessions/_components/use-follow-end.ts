import { type RefObject, useEffect, useRef, useState } from "react";

const NEAR_END_PX = 48;

/** Keeps a scrolling pane at its end as its one child grows, until the reader scrolls up. */
export function useFollowEnd(pane: RefObject<HTMLElement | null>): { isAway: boolean; follow: () => void } {
  const isFollowing = useRef(true);
  const [isAway, setIsAway] = useState(false);

  useEffect(() => {
    const element = pane.current;
    if (!element?.firstElementChild) return;
    let lastTop = element.scrollTop;
    const onScroll = (): void => {
      const isNearEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PX;
      if (isNearEnd || element.scrollTop < lastTop) isFollowing.current = isNearEnd;
      lastTop = element.scrollTop;
      setIsAway(!isFollowing.current);
    };
    // What a reader unfolds must stay under their pointer.
    const onClick = ({ target }: MouseEvent): void => {
      if (target instanceof Element && target.closest("[data-fold] [aria-expanded=false]"))
        isFollowing.current = false;
    };
    const growth = new ResizeObserver(() => {
      if (isFollowing.current) element.scrollTo({ top: element.scrollHeight });
      else onScroll();
    });
    growth.observe(element);
    growth.observe(element.firstElementChild);
    element.addEventListener("scroll", onScroll);
    element.addEventListener("click", onClick);
    return () => {
      growth.disconnect();
      element.removeEventListener("scroll", onScroll);
      element.removeEventListener("click", onClick);
    };
  }, [pane]);

  function follow(): void {
    isFollowing.current = true;
    pane.current?.scrollTo({ top: pane.current.scrollHeight });
  }
  return { isAway, follow };
}
