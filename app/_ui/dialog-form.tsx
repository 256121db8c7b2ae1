import type { ComponentProps, ReactNode } from "react";
import { Button } from "./button";
import { DialogActions } from "./dialog";
import { Form, FormError } from "./form";

interface DialogFormProps extends ComponentProps<typeof Form> {
  /** What `onSubmit` starts. Give it `meta: { showsOwnError: true }`. */
  mutation: { error: unknown; isPending: boolean };
  submitLabel: string;
}

/** The fields of a dialog, then any failure, Cancel and the submit button. */
export function DialogForm({ mutation, submitLabel, children, ...form }: DialogFormProps): ReactNode {
  return (
    <Form {...form}>
      {children}
      <FormError error={mutation.error} />
      <DialogActions>
        <Button type="submit" variant="primary" pending={mutation.isPending}>
          {submitLabel}
        </Button>
      </DialogActions>
    </Form>
  );
}
