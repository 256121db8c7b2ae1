"use client";

import type { ReactNode } from "react";
import { ErrorState } from "./_ui/error-state";

export default function ErrorPage({ error }: { error: Error & { digest?: string } }): ReactNode {
  // Next.js withholds the message of an error on the server, and gives a digest that its log has too.
  const cause = error.digest ? `The server's log has the cause, under ${error.digest}.` : error;
  return (
    <div className="pt-[12dvh]">
      <title>Error · Muster</title>
      <ErrorState title="This page failed" error={cause} onRetry={() => location.reload()} />
    </div>
  );
}
