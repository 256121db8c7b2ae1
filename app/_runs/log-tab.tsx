import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDownToLine, ScrollText } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useTRPCClient } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { cn } from "@/app/_ui/cn";
import { EmptyState } from "@/app/_ui/empty-state";
import { LongText } from "@/app/_ui/long-text";
import { QueryState } from "@/app/_ui/query-state";
import { isLive } from "@/server/core/runs/run-status";
import type { LogEntry, RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { TabCard, TabSearch } from "./tab-card";
import { useRunParams } from "./use-run-params";

const REFRESH_MS = 1000;
const LINE_HEIGHT = 22;
const LEVEL_LOOKS = {
  info: "",
  warning: "bg-warning-soft text-warning",
  error: "bg-danger-soft text-danger",
};
const clock = new Intl.DateTimeFormat("en-US", { timeStyle: "medium", hourCycle: "h23" });

/** The whole log, so that a search sees every line. Each read fetches only the lines that are new. */
function useLog({ id, status }: RunSummary): UseQueryResult<LogEntry[]> {
  const api = useTRPCClient();
  const cache = useQueryClient();
  const log = useQuery({
    queryKey: ["run-log", id],
    async queryFn({ queryKey, signal }) {
      let lines = cache.getQueryData<LogEntry[]>(queryKey) ?? [];
      while (true) {
        const page = await api.runs.log.query({ id, from: (lines.at(-1)?.position ?? -1) + 1 }, { signal });
        if (page.length === 0) return lines;
        lines = lines.concat(page);
      }
    },
    refetchInterval: isLive(status) && REFRESH_MS,
    structuralSharing: false,
  });
  const { refetch } = log;
  // The last lines are written as the run ends, which is also when the polling stops.
  useEffect(() => void refetch(), [status, refetch]);
  return log;
}

export function LogTab({ run, attempt }: { run: RunSummary; attempt: number }): ReactNode {
  const [{ search }] = useRunParams();
  const log = useLog(run);
  const lines = useMemo(() => {
    const part = search.toLowerCase();
    return (log.data ?? []).filter(
      (line) => line.attempt <= attempt && (part === "" || line.text.toLowerCase().includes(part)),
    );
  }, [log.data, attempt, search]);
  const tools = (
    <>
      <TabSearch label="Search the log" />
      {log.data && (
        <p role="status" className="text-xs text-fg-subtle tabular-nums">
          {search && `${lines.length.toLocaleString("en-US")} of `}
          {count(log.data.length, "line")}
        </p>
      )}
    </>
  );
  const empty = (
    <EmptyState icon={ScrollText} title={search ? "No lines match" : "Nothing logged"}>
      {!search && "What the script passes to log() shows here, with Muster's own warnings."}
    </EmptyState>
  );
  return (
    <TabCard tools={tools}>
      <QueryState query={log}>
        {() => (lines.length === 0 ? empty : <LogLines key={search} lines={lines} run={run} />)}
      </QueryState>
    </TabCard>
  );
}

function LogLines({ lines, run }: { lines: LogEntry[]; run: RunSummary }): ReactNode {
  const [{ line: linked }, setParams] = useRunParams();
  const [isFollowing, setIsFollowing] = useState(isLive(run.status) && linked === null);
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  // eslint-disable-next-line react-hooks/incompatible-library -- the React compiler is not in use
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 10,
  });
  const [linkedIndex] = useState(() => lines.findIndex(({ position }) => position + 1 === linked));
  useEffect(() => {
    if (linkedIndex !== -1) virtualizer.scrollToIndex(linkedIndex, { align: "center" });
  }, [virtualizer, linkedIndex]);
  useEffect(() => {
    if (isFollowing) virtualizer.scrollToIndex(lines.length - 1, { align: "end" });
  }, [virtualizer, isFollowing, lines.length]);

  function onScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    const isAtEnd = scrollHeight - scrollTop - clientHeight < LINE_HEIGHT;
    if (isAtEnd || scrollTop < lastTop.current) setIsFollowing(isAtEnd);
    lastTop.current = scrollTop;
  }

  return (
    <div className="relative min-h-0 flex-1">
      <div
        ref={scroller}
        role="region"
        aria-label="Log lines"
        tabIndex={0}
        className="h-full overflow-y-auto -outline-offset-2"
        onScroll={({ currentTarget }) => onScroll(currentTarget)}
      >
        <ol className="relative font-mono text-xs/5.5" style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => {
            const { position, level, text, at } = lines[index] as LogEntry;
            const line = position + 1;
            return (
              <li
                key={position}
                ref={virtualizer.measureElement}
                data-index={index}
                style={{ top: start }}
                className={cn(
                  "absolute flex w-full items-start gap-3 pr-3",
                  LEVEL_LOOKS[level],
                  line === linked && "bg-accent-soft",
                )}
              >
                <a
                  href={`/runs/${run.id}?tab=log&line=${line}`}
                  aria-label={`Line ${line}`}
                  className="w-13 shrink-0 text-right text-fg-subtle hover:underline"
                  onClick={(event) => {
                    event.preventDefault();
                    setIsFollowing(false);
                    void setParams({ line, search: null });
                  }}
                >
                  {line}
                </a>
                <time dateTime={at} className="text-fg-subtle max-sm:hidden">
                  {clock.format(new Date(at))}
                </time>
                {level !== "info" && <span className="font-medium">{level}</span>}
                <LongText text={text} />
              </li>
            );
          })}
        </ol>
      </div>
      {isLive(run.status) && !isFollowing && (
        <Button
          size="sm"
          icon={ArrowDownToLine}
          className="absolute right-4 bottom-3"
          onClick={() => setIsFollowing(true)}
        >
          Follow
        </Button>
      )}
    </div>
  );
}
