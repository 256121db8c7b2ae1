import type { ReactNode } from "react";
import { Card } from "@/app/_ui/card";
import { Input } from "@/app/_ui/input";
import { useRunParams } from "./use-run-params";

/** The surface of a tab: a strip of tools, and below it what scrolls. */
export function TabCard({ tools, children }: { tools?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Card className="flex h-full min-h-0 flex-1 flex-col overflow-hidden">
      {tools && (
        <div className="@container flex min-h-11 shrink-0 items-center gap-2 border-b px-2.5 py-1">
          {tools}
        </div>
      )}
      {children}
    </Card>
  );
}

export function TabSearch({ label }: { label: string }): ReactNode {
  const [{ search }, setParams] = useRunParams();
  return (
    <Input
      type="search"
      aria-label={label}
      placeholder={label}
      className="h-7! max-w-48 shadow-none!"
      value={search}
      onChange={({ target }) => void setParams({ search: target.value })}
    />
  );
}
