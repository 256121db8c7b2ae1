import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { ExcerptView } from "@/app/_runs/excerpt-view";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { DETAILS_PER_PAGE, type SharedDetail } from "@/server/core/share-view";
import { ArtifactList } from "@/app/_measurements/artifact-list";

export interface Selection {
  /** The agent or trial that is open, which also decides the page of details. */
  item: number | null;
  onSelect: (item: number) => void;
  artifactHrefOf?: (trial: number, name: string) => string;
}

interface SharedDetailsProps extends Selection {
  title: string;
  page: SharedDetail[];
  total: number;
  headOf: (number: number) => ReactNode;
}

/** Up to this many start open. The rest are folded, but still in the page, where the browser's search finds them. */
const OPEN_DETAILS = 3;

export function SharedDetails({
  title,
  page,
  total,
  headOf,
  item,
  onSelect,
  artifactHrefOf,
}: SharedDetailsProps): ReactNode {
  const first = page[0]?.number ?? 1;
  const last = page.at(-1)?.number ?? 0;
  const turnTo = (number: number, label: string, icon: typeof ChevronLeft): ReactNode => (
    <Button
      size="sm"
      icon={icon}
      aria-label={label}
      disabled={number < 1 || number > total}
      onClick={() => onSelect(number)}
    />
  );
  const pager = total > page.length && (
    <>
      <span className="text-fg-muted tabular-nums">
        {page.length > 0 && `${first} to ${last} of ${total.toLocaleString("en-US")}`}
      </span>
      {turnTo(Math.max(first - DETAILS_PER_PAGE, page.length > 0 ? 0 : 1), "Previous page", ChevronLeft)}
      {turnTo(first + DETAILS_PER_PAGE, "Next page", ChevronRight)}
    </>
  );
  if (total === 0) return null;
  return (
    <Section title={title} actions={pager}>
      <Card className="divide-y overflow-hidden">
        {page.map((detail) => (
          <Detail
            key={detail.number}
            detail={detail}
            head={headOf(detail.number)}
            isSelected={detail.number === item}
            hrefOf={artifactHrefOf && ((name) => artifactHrefOf(detail.number, name))}
            startsOpen={total <= OPEN_DETAILS}
          />
        ))}
      </Card>
    </Section>
  );
}

interface DetailProps {
  detail: SharedDetail;
  head: ReactNode;
  isSelected: boolean;
  startsOpen: boolean;
  hrefOf?: (name: string) => string;
}

function Detail({ detail, head, isSelected, startsOpen, hrefOf }: DetailProps): ReactNode {
  const element = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (isSelected) element.current?.scrollIntoView({ block: "nearest" });
  }, [isSelected]);
  return (
    <details ref={element} open={isSelected || startsOpen} className="group">
      <summary className="flex h-9 cursor-pointer list-none items-center gap-2 px-3 -outline-offset-2 hover:bg-subtle">
        <ChevronRight className="size-3.5 shrink-0 text-fg-subtle group-open:rotate-90" />
        {head}
      </summary>
      <div className="space-y-3 px-3 pt-1 pb-4 sm:pl-8.5">
        {detail.texts.map(({ title, text }) => (
          <div key={title} className="grid gap-x-4 gap-y-0.5 sm:grid-cols-[4rem_minmax(0,1fr)]">
            <p className="text-fg-subtle">{title}</p>
            <ExcerptView excerpt={text} isRaw={title !== "Answer"} />
          </div>
        ))}
        {hrefOf && <ArtifactList files={detail.artifacts ?? []} hrefOf={hrefOf} />}
        {detail.texts.length === 0 && !detail.artifacts?.length && (
          <p className="text-fg-subtle">It has nothing to show.</p>
        )}
      </div>
    </details>
  );
}
