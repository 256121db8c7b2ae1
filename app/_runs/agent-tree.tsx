"use client";

import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { IconButton } from "@/app/_ui/button";
import { cn } from "@/app/_ui/cn";
import type { CallSummary } from "@/server/core/runs/run-view";
import { CallCells, type Clock, HeadCells, PhaseCells } from "./agent-tree-rows";
import { groupByPhase, type Phase } from "./phases";

const ROW_HEIGHT = 32;
const FIRST_ROWS = 50;
const ROW = "flex h-8 w-full items-center gap-2.5 pr-4 pl-2.5 text-left";
/** In a run with more agents than this, the phases that went well start folded. */
const UNFOLDED_AGENTS = 100;
const POINTER_REST_MS = 1000;

interface Row {
  phase: Phase;
  call?: CallSummary;
}

interface AgentTreeProps extends Clock {
  calls: CallSummary[];
  /** Phases to list even while they have no agents. */
  declaredPhases: string[];
  selectedId: string | null;
  onSelect: (callId: string) => void;
}

/** Phases and their agents, joined row for row to a waterfall. Only the rows in view are rendered. */
export function AgentTree({
  calls,
  declaredPhases,
  selectedId,
  onSelect,
  ...clock
}: AgentTreeProps): ReactNode {
  const { steadyCalls, holdStill } = useSteadyCalls(calls);
  const phases = useMemo(() => groupByPhase(steadyCalls, declaredPhases), [steadyCalls, declaredPhases]);
  const { folded, setFolded, toggle } = useFolds(phases, calls, selectedId);
  const rows = useMemo(
    () =>
      phases.flatMap((phase): Row[] => [
        { phase },
        ...(folded.has(phase.title) ? [] : phase.calls.map((call) => ({ phase, call }))),
      ]),
    [phases, folded],
  );

  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- the React compiler is not in use
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    // Gives a page that is rendered on the server its first rows.
    initialRect: { width: 0, height: FIRST_ROWS * ROW_HEIGHT },
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
  });
  const reveal = useEffectEvent(() => {
    const index = rows.findIndex(({ call }) => call?.id === selectedId);
    if (index !== -1) virtualizer.scrollToIndex(index);
  });
  useEffect(() => reveal(), [selectedId]);

  const items = virtualizer.getVirtualItems();
  const tabStop = items.find(({ index }) => rows[index]?.call?.id === selectedId) ?? items[0];
  const foldAll = (
    <>
      <IconButton
        size="sm"
        className="-mr-1 -ml-1.5"
        icon={folded.size > 0 ? ChevronsUpDown : ChevronsDownUp}
        label={folded.size > 0 ? "Expand all phases" : "Collapse all phases"}
        onClick={() => setFolded(new Set(folded.size > 0 ? [] : phases.map(({ title }) => title)))}
      />
      Agent
    </>
  );
  return (
    <div ref={scroller} className="@container min-h-0 flex-1 scroll-pt-8 overflow-x-hidden overflow-y-auto">
      <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
        <div className={cn(ROW, "sticky top-0 z-2 border-b bg-surface text-xs text-fg-subtle")}>
          <HeadCells scale={clock.scale} action={foldAll} />
        </div>
        <div role="tree" aria-label="Phases and agents" onPointerMove={holdStill} onKeyDown={moveByArrow}>
          {items.map((item) => {
            const { phase, call } = rows[item.index] as Row;
            const isOpen = !folded.has(phase.title);
            const isSelected = call?.id === selectedId;
            return (
              <button
                key={call?.id ?? `phase ${phase.title}`}
                data-row
                type="button"
                role="treeitem"
                aria-level={call ? 2 : 1}
                aria-expanded={call ? undefined : isOpen}
                aria-selected={isSelected}
                tabIndex={item === tabStop ? 0 : -1}
                style={{ top: item.start }}
                className={cn(
                  ROW,
                  "absolute -outline-offset-2",
                  isSelected ? "bg-accent-soft" : "hover:bg-muted/70",
                  !call && "bg-subtle",
                )}
                onClick={() => (call ? onSelect(call.id) : toggle(phase.title))}
                // While an agent is open, j, k and the arrows take the inspector along.
                onFocus={({ target }) =>
                  call &&
                  selectedId !== null &&
                  !isSelected &&
                  target.matches(":focus-visible") &&
                  onSelect(call.id)
                }
              >
                {call ? (
                  <CallCells call={call} {...clock} />
                ) : (
                  <PhaseCells phase={phase} isOpen={isOpen} {...clock} />
                )}
              </button>
            );
          })}
        </div>
      </div>
    </div>
  );
}

function moveByArrow(event: KeyboardEvent): void {
  const row = event.target as HTMLElement;
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
  }
  if (event.key === { true: "ArrowLeft", false: "ArrowRight" }[row.ariaExpanded ?? ""]) row.click();
}

/** New agents wait while the pointer moves, so that no row shifts away from under it. */
function useSteadyCalls(calls: CallSummary[]): { steadyCalls: CallSummary[]; holdStill: () => void } {
  const [lastPosition, setLastPosition] = useState(Infinity);
  const timer = useRef<number>(undefined);
  function holdStill(): void {
    setLastPosition(Math.min(lastPosition, calls.at(-1)?.position ?? Infinity));
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => setLastPosition(Infinity), POINTER_REST_MS);
  }
  const steadyCalls = useMemo(
    () => calls.filter(({ position }) => position <= lastPosition),
    [calls, lastPosition],
  );
  return { steadyCalls, holdStill };
}

interface Folds {
  folded: Set<string>;
  setFolded: (titles: Set<string>) => void;
  toggle: (title: string) => void;
}

/** Which phases are folded. Selecting an agent unfolds its phase. */
function useFolds(phases: Phase[], calls: CallSummary[], selectedId: string | null): Folds {
  const [folded, setFolded] = useState(() => {
    const settled = phases.filter(({ tally }) => tally.total > 0 && tally.answered === tally.total);
    const isCrowded = calls.length > UNFOLDED_AGENTS && phases.length > 1;
    return new Set(isCrowded ? settled.map(({ title }) => title) : []);
  });
  function toggle(title: string): void {
    const next = new Set(folded);
    if (!next.delete(title)) next.add(title);
    setFolded(next);
  }
  const [revealedId, setRevealedId] = useState<string | null>(null);
  if (selectedId !== revealedId) {
    setRevealedId(selectedId);
    const title = calls.find(({ id }) => id === selectedId)?.phase;
    if (title !== undefined && folded.has(title)) toggle(title);
  }
  return { folded, setFolded, toggle };
}
