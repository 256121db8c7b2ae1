"use client";

import { Eye, WifiOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { SharedContentView } from "@/app/_shares/shared-content";
import { Badge } from "@/app/_ui/badge";
import { Callout } from "@/app/_ui/callout";
import { Logo } from "@/app/_ui/logo";
import { PageBody } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { useRowNavigation } from "@/app/_ui/use-hotkeys";
import { useIsHydrated } from "@/app/_ui/use-is-hydrated";
import { useNow } from "@/app/_ui/use-now";
import type { SharedPage } from "@/server/core/share-view";
import { DAY_MS } from "@/server/core/time";
import { DeadLink } from "./dead-link";
import { isUnderWay, useSharedPage } from "./use-shared-page";
import { sharedArtifactHref } from "@/server/core/measurements/artifact-view";

interface LiveShareProps {
  token: string;
  firstPage: SharedPage;
  firstItem: number | null;
}

export function LiveShare({ token, firstPage, firstItem }: LiveShareProps): ReactNode {
  const [item, setItem] = useState(firstItem);
  const { page, isStale } = useSharedPage(token, firstPage, item);
  const isHydrated = useIsHydrated();
  const nowMs = useNow(page && isUnderWay(page.content) ? 1000 : DAY_MS);
  useRowNavigation();
  if (!page) return <DeadLink />;

  const { content } = page;
  function select(number: number): void {
    setItem(number);
    history.replaceState(null, "", `?item=${number}`);
  }
  return (
    <div className="min-h-dvh" data-interactive={isHydrated || undefined}>
      <title>{`${content.workflow} · Muster`}</title>
      <header className="border-b bg-subtle">
        <div className="mx-auto flex h-12 max-w-6xl items-center gap-2 px-4 sm:px-8">
          <Logo className="size-5" />
          <span className="text-base font-semibold">Muster</span>
          <Badge icon={Eye}>Shared {content.kind}</Badge>
          <span className="ml-auto truncate text-xs text-fg-subtle">
            Expires <RelativeTime time={page.expiresAt} />
          </span>
        </div>
      </header>
      <main>
        <PageBody className="gap-5">
          {isStale && (
            <Callout tone="warning" icon={WifiOff}>
              The server is not answering, so this may be out of date. Reconnecting…
            </Callout>
          )}
          <SharedContentView
            artifactHrefOf={(trial, name) => sharedArtifactHref(token, trial, name)}
            content={content}
            // The first render must match the server's, to the second.
            clockMs={Math.max(Date.parse(page.readAt), isHydrated ? nowMs : 0)}
            item={item}
            onSelect={select}
          />
          <p className="text-xs text-fg-subtle">
            {content.details
              ? "Secrets and absolute paths are masked as [secret] and [path]."
              : "This link shows a summary: no prompts, answers, inputs or logs."}
          </p>
        </PageBody>
      </main>
    </div>
  );
}
