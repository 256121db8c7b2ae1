import type { ReactNode } from "react";
import { NotFoundState } from "./_ui/not-found-state";

export default function NotFoundPage(): ReactNode {
  return (
    <main>
      <NotFoundState />
    </main>
  );
}
