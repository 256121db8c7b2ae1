import { Compass } from "lucide-react";
import type { ReactNode } from "react";
import { ButtonLink } from "./button";
import { EmptyState } from "./empty-state";

export function NotFoundState(): ReactNode {
  return (
    <EmptyState
      icon={Compass}
      title="There is no such page"
      action={<ButtonLink href="/">Go to the start page</ButtonLink>}
      className="pt-[20dvh]"
    >
      <title>Not found · Muster</title>
      <h1 className="sr-only">Not found</h1>
      The address may be mistyped, or what it pointed to has been removed.
    </EmptyState>
  );
}
