import { useMutation } from "@tanstack/react-query";
import { CircleStop, RotateCw, Wrench } from "lucide-react";
import { memo, type ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Conversation, ToolUse } from "@/app/_runs/conversation";
import { Button, ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Disclosure } from "@/app/_ui/disclosure";
import { count } from "@/server/core/text/text";
import type { Entry } from "@/server/core/sessions/session-view";
import { type Block, toBlocks, type ToolStep } from "./blocks";
import { Prompt, Reply } from "./messages";
import { ReportCard, SubjectCard } from "./subject-card";

interface TranscriptProps {
  sessionId: string;
  entries: Entry[];
  isIdle: boolean;
}

/** Rendered again only when an entry is added, and not for each word of the draft below it. */
export const Transcript = memo(function Transcript({
  sessionId,
  entries,
  isIdle,
}: TranscriptProps): ReactNode {
  const blocks = toBlocks(entries);
  return blocks.map((block) =>
    block.type === "problem" ? (
      <Problem
        key={block.id}
        problem={block}
        sessionId={sessionId}
        isCurrent={isIdle && block === blocks.at(-1)}
      />
    ) : (
      <BlockView key={block.id} block={block} />
    ),
  );
});

function BlockView({ block }: { block: Exclude<Block, { type: "problem" }> }): ReactNode {
  switch (block.type) {
    case "prompt":
      return <Prompt prompt={block} />;
    case "agent":
      return block.message.role === "assistant" ? (
        <Reply message={block.message} at={block.at} />
      ) : (
        <Conversation messages={[block.message]} />
      );
    case "tools":
      return <ToolSteps steps={block.steps} />;
    case "card":
      return <SubjectCard subjectId={block.subjectId} />;
    case "report":
      return <ReportCard report={block} />;
    case "stopped":
      return (
        <p className="flex items-center gap-1.5 text-xs text-fg-subtle">
          <CircleStop className="size-3.5" /> {block.by} stopped the reply.
        </p>
      );
  }
}

function ToolSteps({ steps }: { steps: ToolStep[] }): ReactNode {
  const failed = steps.filter(({ result }) => result?.isError).length;
  const summary = (
    <>
      <Wrench className="size-3.5 shrink-0" />
      <span className="shrink-0">
        {count(steps.length, "tool call")}
        {failed > 0 && `, ${failed} failed`}
      </span>
      <span className="min-w-0 truncate font-mono text-xs text-fg-subtle">
        {[...new Set(steps.map(({ call }) => call.name))].join(", ")}
      </span>
    </>
  );
  return (
    <div data-fold>
      <Disclosure summary={summary}>
        {steps.map((step, index) => (
          <ToolUse key={index} {...step} />
        ))}
      </Disclosure>
    </div>
  );
}

interface ProblemProps {
  problem: Extract<Entry, { type: "problem" }>;
  sessionId: string;
  /** Nothing has happened since. */
  isCurrent: boolean;
}

function Problem({ problem: { text, remedy }, sessionId, isCurrent }: ProblemProps): ReactNode {
  const retry = useMutation(useTRPC().sessions.retry.mutationOptions());
  const { slug } = useProject();
  const canWrite = useHasRole("member");
  const pages = { models: "/settings/models", project: `/p/${slug}/settings`, budget: "/usage" };
  const action = isCurrent && canWrite && (
    <>
      {remedy && (
        <ButtonLink size="sm" href={pages[remedy]}>
          {remedy === "budget" ? "Open usage" : "Open settings"}
        </ButtonLink>
      )}
      <Button
        size="sm"
        icon={RotateCw}
        pending={retry.isPending}
        onClick={() => retry.mutate({ id: sessionId })}
      >
        Try again
      </Button>
    </>
  );
  return (
    <Callout tone={isCurrent ? "danger" : "neutral"} action={action}>
      {text}
    </Callout>
  );
}
