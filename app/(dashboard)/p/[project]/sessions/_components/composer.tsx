import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";

interface ComposerProps {
  text: string;
  onTextChange: (text: string) => void;
  onSend: (text: string) => Promise<unknown>;
  /** Given while the agent works. */
  onStop?: () => void;
  isPending?: boolean;
  /** The session's choices. */
  children: ReactNode;
}

/** On a touch screen Enter makes a new line, and the keyboard stays away until it is asked for. */
function hasKeyboard(): boolean {
  return !matchMedia("(pointer: coarse)").matches;
}

export function Composer({
  text,
  onTextChange,
  onSend,
  onStop,
  isPending,
  children,
}: ComposerProps): ReactNode {
  const canWrite = useHasRole("member");
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (hasKeyboard()) field.current?.focus();
  }, []);
  const isBlank = text.trim() === "";

  function send(): void {
    if (isBlank || isPending) return;
    onTextChange("");
    onSend(text).catch(() => onTextChange([text, field.current?.value].filter(Boolean).join("\n")));
  }
  function sendOnEnter(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || !hasKeyboard()) return;
    event.preventDefault();
    send();
  }

  const invitation = onStop
    ? "Write the next message. It waits its turn."
    : "Ask about this project, or give a task";
  return (
    <div className="mx-auto w-full max-w-3xl shrink-0 px-2 pb-2 sm:px-6 sm:pb-5">
      <div className="rounded-xl border border-line-strong bg-surface shadow-card has-[textarea:focus]:border-accent">
        <textarea
          ref={field}
          aria-label="Message"
          rows={1}
          placeholder={canWrite ? invitation : "Viewers can read a session, but not write in it."}
          className="block field-sizing-content max-h-[35dvh] min-h-12 w-full resize-none px-3.5 pt-3 pb-1 text-base outline-none placeholder:text-fg-subtle max-sm:text-[1rem]"
          disabled={!canWrite}
          value={text}
          onChange={({ target }) => onTextChange(target.value)}
          onKeyDown={sendOnEnter}
        />
        <fieldset disabled={!canWrite} className="flex min-w-0 items-center gap-1 p-2">
          {children}
          <span className="flex-1" />
          {onStop && (
            <Button
              icon={Square}
              aria-label="Stop the reply"
              className="aspect-square rounded-lg px-0 [&>svg]:size-3 [&>svg]:fill-current"
              onClick={onStop}
            />
          )}
          <Button
            variant="primary"
            icon={ArrowUp}
            aria-label="Send"
            className="aspect-square rounded-lg px-0"
            disabled={isBlank}
            pending={isPending}
            onClick={send}
          />
        </fieldset>
      </div>
    </div>
  );
}
