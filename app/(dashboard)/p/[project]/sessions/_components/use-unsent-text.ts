import { useState } from "react";

const unsent = new Map<string, string>();

/** What has been typed and not yet sent. It is still there after a look at another page. */
export function useUnsentText(key: string): [string, (text: string) => void] {
  const [text, setText] = useState(unsent.get(key) ?? "");
  function remember(typed: string): void {
    unsent.set(key, typed);
    setText(typed);
  }
  return [text, remember];
}
