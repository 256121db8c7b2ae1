import { skipToken, useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import type { Workflow } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { ScriptEditor } from "@/app/_ui/script-editor";
import { count } from "@/server/core/text/text";
import { TextDiff } from "./text-diff";

type Version = ApiOutputs["workflows"]["versions"][number];

interface VersionsProps {
  workflow: Workflow;
  onRestore: (text: string) => void;
}

export function VersionsPanel(props: VersionsProps): ReactNode {
  const input = { projectId: useProject().id, name: props.workflow.runName };
  const versions = useQuery(useTRPC().workflows.versions.queryOptions(input));
  return <QueryState query={versions}>{(list) => <VersionBrowser {...props} versions={list} />}</QueryState>;
}

function VersionBrowser({ versions, ...props }: VersionsProps & { versions: Version[] }): ReactNode {
  const [chosenId, choose] = useQueryState("version");
  const chosen = versions.find(({ id }) => id === chosenId) ?? versions[0];
  if (!chosen) {
    return (
      <Card>
        <EmptyState icon={History} title="No versions yet">
          Muster keeps the text each time the workflow is saved here or run.
        </EmptyState>
      </Card>
    );
  }
  const isCurrent = (version: Version): boolean => version.hash === props.workflow.hash;
  return (
    <div className="grid items-start gap-5 md:grid-cols-[15rem_minmax(0,1fr)]">
      {!versions.some(isCurrent) && (
        <Callout className="col-span-full">
          The file has changed since. Its text becomes a version when it is next run.
        </Callout>
      )}
      <Card role="group" aria-label="Versions" className="max-h-56 divide-y overflow-y-auto md:max-h-[65dvh]">
        {versions.map((version) => (
          <button
            key={version.id}
            type="button"
            data-row
            aria-pressed={version === chosen}
            className="block w-full px-3 py-2 text-left -outline-offset-2 hover:bg-subtle aria-pressed:bg-accent-soft"
            onClick={() => void choose(version.id)}
          >
            <span className="flex items-center justify-between gap-2 font-medium">
              Version {version.number}
              {isCurrent(version) && <Badge tone="accent">Current</Badge>}
            </span>
            <span className="text-xs text-fg-muted">
              <RelativeTime time={version.createdAt} /> · {count(version.runs, "run")}
            </span>
          </button>
        ))}
      </Card>
      <VersionChanges {...props} version={chosen} previous={versions[versions.indexOf(chosen) + 1]} />
    </div>
  );
}

function VersionChanges(
  props: VersionsProps & { version: Version; previous: Version | undefined },
): ReactNode {
  const { workflow, version, previous, onRestore } = props;
  const { versionText } = useTRPC().workflows;
  const after = useQuery(versionText.queryOptions({ id: version.id }));
  const before = useQuery(versionText.queryOptions(previous ? { id: previous.id } : skipToken));
  const isScript = workflow.format === "script";
  const canRestore = useHasRole("member") && isScript && version.hash !== workflow.hash;
  return (
    <QueryState query={after}>
      {(text) => (
        <Section
          title={`Version ${version.number}`}
          description={
            previous ? `What changed from version ${previous.number}.` : "The earliest text that is listed."
          }
          actions={canRestore && <Button onClick={() => onRestore(text)}>Open in the editor</Button>}
        >
          {previous ? (
            <QueryState query={before}>
              {(old) => <TextDiff name={workflow.name} before={old} after={text} />}
            </QueryState>
          ) : (
            <ScriptEditor
              label="Text"
              language={isScript ? "javascript" : "text"}
              value={text}
              className="max-h-[55dvh]"
            />
          )}
        </Section>
      )}
    </QueryState>
  );
}
