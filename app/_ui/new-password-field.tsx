import type { ReactNode } from "react";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "@/server/core/team/account";
import { Field } from "./field";
import { Input } from "./input";

export function NewPasswordField({ label, name }: { label: string; name: string }): ReactNode {
  return (
    <Field label={label} hint={`${MIN_PASSWORD_LENGTH} to ${MAX_PASSWORD_LENGTH} characters.`}>
      <Input
        name={name}
        type="password"
        autoComplete="new-password"
        minLength={MIN_PASSWORD_LENGTH}
        required
      />
    </Field>
  );
}
