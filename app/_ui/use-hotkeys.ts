import { useEffect, useEffectEvent } from "react";

/** Keys as `KeyboardEvent.key` names them, after `mod+` for Cmd or Ctrl. */
type Hotkeys = Record<string, (() => void) | undefined>;

const OWNS_ITS_KEYS = "input, textarea, select, [contenteditable], [role=dialog], [role=menu]";

/** A plain key is left alone while someone types or a dialog is open. No hotkey may spend money or stop work. */
export function useHotkeys(hotkeys: Hotkeys): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    // AltGr, which types [ and ] on many keyboards, arrives as Ctrl with Alt.
    const hasModifier = event.metaKey || (event.ctrlKey && !event.altKey);
    const isTaken = !hasModifier && event.target instanceof Element && event.target.closest(OWNS_ITS_KEYS);
    const action = hotkeys[hasModifier ? `mod+${event.key}` : event.key];
    if (!action || isTaken || event.defaultPrevented) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
}

/** j and k move the focus through the page's `data-row` elements, such as RowLink, so that Enter opens one. */
export function useRowNavigation(): void {
  function move(step: number): void {
    const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
    const current = rows.findIndex((row) => row === document.activeElement);
    rows[current === -1 ? 0 : current + step]?.focus();
  }
  useHotkeys({ j: () => move(1), k: () => move(-1) });
}
