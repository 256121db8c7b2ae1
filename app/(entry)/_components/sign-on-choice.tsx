import type { ReactNode } from "react";
import { ButtonAnchor } from "@/app/_ui/button";
import { signOnPath } from "@/server/core/team/single-sign-on";

/** The way in through the identity provider, above a form that asks for a password. */
export function SignOnChoice({
  name,
  origin,
  next,
}: {
  name: string;
  origin: string;
  next: string;
}): ReactNode {
  return (
    <>
      <ButtonAnchor href={origin + signOnPath(next)} variant="primary" className="w-full">
        Continue with {name}
      </ButtonAnchor>
      <p className="my-4 text-center text-fg-subtle">or use a password</p>
    </>
  );
}
