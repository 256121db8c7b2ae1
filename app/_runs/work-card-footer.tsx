import type { ReactNode } from "react";
import { ButtonLink } from "@/app/_ui/button";
import { CardFooter } from "@/app/_ui/card";

interface WorkCardFooterProps {
  href: string;
  label: string;
  /** Its controls. */
  children: ReactNode;
}

/** Ends the card of a run, a measurement or an optimization with the link to its page. */
export function WorkCardFooter({ href, label, children }: WorkCardFooterProps): ReactNode {
  return (
    <CardFooter className="py-2">
      <ButtonLink variant="ghost" size="sm" className="mr-auto -ml-2" href={href} prefetch={false}>
        {label}
      </ButtonLink>
      {children}
    </CardFooter>
  );
}
