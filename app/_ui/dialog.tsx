"use client";

import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactElement, type ReactNode, useCallback, useRef, useState } from "react";
import { Button } from "./button";
import { Callout } from "./callout";
import { cn } from "./cn";
import { NoteEdit } from "./dialog-edits";

export interface DialogProps {
  title: string;
  description?: ReactNode;
  /** The button that opens it. Leave it out, and pass `open`, to open it from elsewhere. */
  trigger?: ReactElement;
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
  className?: string;
  children: ReactNode;
}

export function DialogBackdrop(): ReactNode {
  return <Radix.Overlay className="fixed inset-0 z-50 bg-black/30 dark:bg-black/60" />;
}

/**
 * Its children exist only while it is open, so a form inside starts afresh each time. Once something was entered,
 * a click beside it does not close it, and a form takes a second Escape.
 */
export function Dialog({
  title,
  description,
  trigger,
  className,
  children,
  ...state
}: DialogProps): ReactNode {
  const content = useRef<HTMLDivElement>(null);
  const hasInput = useRef(false);
  const [isWarned, setIsWarned] = useState(false);
  const noteEdit = useCallback(() => {
    hasInput.current = true;
    setIsWarned(false);
  }, []);
  function startAfresh(): void {
    hasInput.current = false;
    setIsWarned(false);
  }
  function guardEscape(event: KeyboardEvent): void {
    if (!hasInput.current || !content.current?.querySelector("form") || (isWarned && !event.repeat)) return;
    event.preventDefault();
    setIsWarned(true);
  }
  return (
    <Radix.Root {...state}>
      {trigger && <Radix.Trigger asChild>{trigger}</Radix.Trigger>}
      <Radix.Portal>
        <DialogBackdrop />
        <Radix.Content
          {...(description ? {} : { "aria-describedby": undefined })}
          ref={content}
          onOpenAutoFocus={startAfresh}
          onInput={noteEdit}
          onEscapeKeyDown={guardEscape}
          onInteractOutside={(event) => hasInput.current && event.preventDefault()}
          className={cn(
            "floating fixed inset-x-3 top-[12dvh] mx-auto max-h-[80dvh] max-w-md overflow-y-auto p-5",
            className,
          )}
        >
          <Radix.Title className="pr-8 text-base font-semibold wrap-anywhere">{title}</Radix.Title>
          {description && <Radix.Description className="mt-1 text-fg-muted">{description}</Radix.Description>}
          <div className="mt-4">
            <NoteEdit value={noteEdit}>{children}</NoteEdit>
          </div>
          {isWarned && (
            <div className="sticky bottom-0 mt-4 rounded-lg bg-surface">
              <Callout tone="warning">What you entered is not saved. Press Escape again to close.</Callout>
            </div>
          )}
          <Radix.Close asChild>
            <Button
              variant="ghost"
              size="sm"
              icon={X}
              aria-label="Close"
              className="absolute top-4 right-3"
            />
          </Radix.Close>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** The closing row of a dialog: a button that dismisses it, then `children`. */
export function DialogActions(props: { dismiss?: string; children?: ReactNode }): ReactNode {
  return (
    <div className="flex justify-end gap-2 pt-1">
      <Radix.Close asChild>
        <Button>{props.dismiss ?? "Cancel"}</Button>
      </Radix.Close>
      {props.children}
    </div>
  );
}
