"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { callAuth } from "@/app/_client/call-auth";
import { Button } from "@/app/_ui/button";
import { Form, FormError } from "@/app/_ui/form";
import { useIsHydrated } from "@/app/_ui/use-is-hydrated";

interface EntryFormProps {
  action: "sign-in/email" | "redeem-link";
  submitLabel: string;
  /** The page to open once signed in. */
  next: string;
  /** The page has another way in, which most people take. */
  isSecondary?: boolean;
  children: ReactNode;
}

export function EntryForm({ action, submitLabel, next, isSecondary, children }: EntryFormProps): ReactNode {
  const enter = useMutation({
    mutationFn: (fields: object) => callAuth(action, fields),
    onSuccess: () => location.replace(next),
    meta: { showsOwnError: true },
  });
  const isHydrated = useIsHydrated();
  return (
    <Form onSubmit={enter.mutate}>
      {children}
      <FormError error={enter.error} />
      <Button
        type="submit"
        variant={isSecondary ? undefined : "primary"}
        disabled={!isHydrated}
        pending={enter.isPending || enter.isSuccess}
      >
        {submitLabel}
      </Button>
    </Form>
  );
}
