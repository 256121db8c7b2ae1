import type { ReactNode } from "react";
import { Card } from "@/app/_ui/card";
import { Logo } from "@/app/_ui/logo";

interface EntryCardProps {
  title: string;
  description: ReactNode;
  footnote?: ReactNode;
  children: ReactNode;
}

export function EntryCard({ title, description, footnote, children }: EntryCardProps): ReactNode {
  return (
    <main className="min-h-dvh bg-subtle px-4 pt-[14dvh] pb-8 dark:bg-canvas">
      <title>{`${title} · Muster`}</title>
      <div className="mx-auto flex max-w-sm flex-col gap-6">
        <div className="text-center">
          <Logo className="mx-auto mb-4 size-10" />
          <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
          <p className="mt-1 text-base text-balance text-fg-muted wrap-anywhere">{description}</p>
        </div>
        <Card className="p-6">{children}</Card>
        {footnote && <p className="text-center text-balance text-fg-subtle">{footnote}</p>}
      </div>
    </main>
  );
}
