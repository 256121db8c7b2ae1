import { useQuery } from "@tanstack/react-query";
import { CircleDashed, Trash2, Users } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { cn } from "@/app/_ui/cn";
import { DiffView } from "@/app/_ui/diff-view";
import { Disclosure } from "@/app/_ui/disclosure";
import { QueryState } from "@/app/_ui/query-state";
import { nameSome } from "@/server/core/merges/merge-text";
import type { ChangedFile, ChangeView } from "@/server/core/runs/change-view";
import { count } from "@/server/core/text/text";
import type { Choice } from "./use-choice";

const ROWS_AT_ONCE = 100;
/** A change of up to so many files opens with their diffs. */
const OPEN_FILES = 5;

interface ListProps {
  runId: string;
  changes: ChangeView[];
  choice: Choice;
  /** Every row starts with its diff showing. */
  isOpen: boolean;
}

export function ChangesByAgent({ runId, changes, choice, isOpen }: ListProps): ReactNode {
  const authors = byFile(changes.filter(choice.has));
  return (
    <Rows items={changes} keyOf={({ branch }) => branch}>
      {(change) => {
        const { label, branch, files, agents } = change;
        const isShared = choice.has(change) && files.some(({ path }) => (authors.get(path)?.length ?? 0) > 1);
        return (
          <div className="flex items-start gap-3">
            <Include change={change} choice={choice} className="mt-1.5" />
            <Disclosure
              className="flex-1"
              defaultOpen={isOpen}
              summary={
                <Heading title={label} isLeftOut={!change.isGone && !choice.has(change)} files={files}>
                  {isShared && (
                    <Badge tone="warning" icon={Users}>
                      Shares a file
                    </Badge>
                  )}
                  {change.isUnfinished && (
                    <Badge tone="warning" icon={CircleDashed}>
                      Unfinished
                    </Badge>
                  )}
                  {change.isGone && <Badge icon={Trash2}>Branch deleted</Badge>}
                  <span className="text-fg-subtle max-sm:hidden">{count(files.length, "file")}</span>
                </Heading>
              }
            >
              <p className="flex flex-wrap gap-x-3 text-xs text-fg-subtle wrap-anywhere">
                <code>{branch}</code>
                {agents.map(({ id, label }) => (
                  <Link
                    key={id}
                    href={`/runs/${runId}?tab=agents&agent=${id}`}
                    prefetch={false}
                    className="link"
                  >
                    Agent: {label}
                  </Link>
                ))}
              </p>
              <Rows items={files} keyOf={({ path }) => path} isNested>
                {(file) => (
                  <Disclosure
                    defaultOpen={isOpen || files.length <= OPEN_FILES}
                    summary={<Heading title={file.path} files={[file]} isPath />}
                  >
                    <FileDiff runId={runId} branch={branch} file={file} />
                  </Disclosure>
                )}
              </Rows>
              {agents
                .filter(({ hasOwnDiff }) => hasOwnDiff)
                .map(({ id, label }) => (
                  <Disclosure key={id} summary={`Only what ${label} did`}>
                    <Diff wanted={{ id: runId, branch, agentId: id }} />
                  </Disclosure>
                ))}
            </Disclosure>
          </div>
        );
      }}
    </Rows>
  );
}

export function ChangesByFile({ runId, changes, choice, isOpen }: ListProps): ReactNode {
  const files = [...byFile(changes)].sort(([a], [b]) => (a < b ? -1 : 1));
  return (
    <Rows items={files} keyOf={([path]) => path}>
      {([path, edits]) => {
        const included = edits.filter(({ change }) => choice.has(change));
        const isLeftOut = included.length === 0 && edits.some(({ change }) => !change.isGone);
        return (
          <Disclosure
            defaultOpen={isOpen}
            summary={
              <Heading title={path} files={edits.map(({ file }) => file)} isLeftOut={isLeftOut} isPath>
                {included.length > 1 && (
                  <Badge tone="warning" icon={Users}>
                    {included.length} changes
                  </Badge>
                )}
                <span className="max-w-64 one-line text-fg-subtle max-sm:hidden">
                  {nameSome(
                    edits.map(({ change }) => change.label),
                    2,
                  )}
                </span>
              </Heading>
            }
          >
            <Rows items={edits} keyOf={({ change }) => change.branch} isNested>
              {({ change, file }) => (
                <div className="space-y-1.5 pb-2">
                  <label className="flex items-center gap-2 wrap-anywhere">
                    <Include change={change} choice={choice} />
                    {change.label}
                  </label>
                  <FileDiff runId={runId} branch={change.branch} file={file} />
                </div>
              )}
            </Rows>
          </Disclosure>
        );
      }}
    </Rows>
  );
}

function byFile(changes: ChangeView[]): Map<string, { change: ChangeView; file: ChangedFile }[]> {
  const edits: ReturnType<typeof byFile> = new Map();
  for (const change of changes)
    for (const file of change.files)
      edits.set(file.path, [...(edits.get(file.path) ?? []), { change, file }]);
  return edits;
}

function Include(props: { change: ChangeView; choice: Choice; className?: string }): ReactNode {
  const { change, choice, className } = props;
  return (
    <input
      type="checkbox"
      className={cn("size-4 shrink-0 accent-primary", className)}
      aria-label={`Include ${change.label}`}
      disabled={change.isGone}
      checked={choice.has(change)}
      onChange={({ target }) => choice.set([change], target.checked)}
    />
  );
}

interface HeadingProps {
  title: string;
  files: ChangedFile[];
  isPath?: boolean;
  isLeftOut?: boolean;
  children?: ReactNode;
}

function Heading({ title, files, isPath, isLeftOut, children }: HeadingProps): ReactNode {
  return (
    <span className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 py-0.5">
      <span
        className={cn(
          "mr-auto wrap-anywhere",
          isPath ? "font-mono text-xs" : "font-medium",
          isLeftOut ? "line-through" : "text-fg",
        )}
      >
        {title}
      </span>
      {children}
      <LineCounts files={files} />
    </span>
  );
}

export function LineCounts({ files }: { files: ChangedFile[] }): ReactNode {
  if (files.length > 0 && files.every(({ added }) => added === null)) return <span>binary</span>;
  const total = (side: "added" | "removed"): string =>
    files.reduce((sum, file) => sum + (file[side] ?? 0), 0).toLocaleString("en-US");
  return (
    <span className="whitespace-nowrap tabular-nums">
      <span className="text-success">+{total("added")}</span>{" "}
      <span className="text-danger">−{total("removed")}</span>
    </span>
  );
}

function FileDiff({ runId, branch, file }: { runId: string; branch: string; file: ChangedFile }): ReactNode {
  if (file.added === null)
    return <p className="text-fg-subtle">A binary file, which has no lines to show.</p>;
  return <Diff wanted={{ id: runId, branch, path: file.path }} />;
}

function Diff({
  wanted,
}: {
  wanted: { id: string; branch: string; path?: string; agentId?: string };
}): ReactNode {
  const query = useQuery(useTRPC().changes.diff.queryOptions(wanted));
  return (
    <QueryState query={query}>
      {({ patch, isTruncated }) => (
        <>
          {/* The row above names a single file already. */}
          {patch && (
            <DiffView
              patch={wanted.path ? patch.replace(/^diff --git .*\n/, "") : patch}
              className="max-h-120"
            />
          )}
          {isTruncated && (
            <p className="text-fg-subtle">This diff is too large to show whole. A merge takes all of it.</p>
          )}
        </>
      )}
    </QueryState>
  );
}

interface RowsProps<Item> {
  items: Item[];
  keyOf: (item: Item) => string;
  isNested?: boolean;
  children: (item: Item) => ReactNode;
}

function Rows<Item>({ items, keyOf, isNested, children }: RowsProps<Item>): ReactNode {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  return (
    <ul className={cn(!isNested && "divide-y *:px-4 *:py-1")}>
      {items.slice(0, shown).map((item) => (
        <li key={keyOf(item)}>{children(item)}</li>
      ))}
      {items.length > shown && (
        <li>
          <Button size="sm" className="my-1" onClick={() => setShown(shown + ROWS_AT_ONCE)}>
            Show more ({(items.length - shown).toLocaleString("en-US")} left)
          </Button>
        </li>
      )}
    </ul>
  );
}
