"use client";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Link2, Share2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { CodeBlock } from "@/app/_ui/code-block";
import { Dialog } from "@/app/_ui/dialog";
import { Field } from "@/app/_ui/field";
import { FormError } from "@/app/_ui/form";
import { QueryState } from "@/app/_ui/query-state";
import { Select } from "@/app/_ui/select";
import { Switch } from "@/app/_ui/switch";
import { useNow } from "@/app/_ui/use-now";
import {
  DEFAULT_SHARE_LIFETIME,
  detailsPageStart,
  isLocalLink,
  type ShareKind,
} from "@/server/core/share-view";
import { ShareTable } from "./share-table";
import { SharedContentView } from "./shared-content";
import { artifactHref } from "@/server/core/measurements/artifact-view";

const LIFETIMES = [
  { value: "1h", label: "In an hour" },
  { value: "1d", label: "In a day" },
  { value: "7d", label: "In 7 days" },
  { value: "30d", label: "In 30 days" },
  { value: "1y", label: "In a year" },
];

const DETAILS: Record<ShareKind, string> = {
  run: "Include prompts, answers and the result",
  measurement: "Include each trial's output, images and text files",
  comparison: "Include the workflow's diff",
};

interface ShareProps {
  kind: ShareKind;
  subjectId: string;
  /** The measurement before, when a comparison is shared. */
  baseId?: string;
}

export function ShareButton(props: ShareProps): ReactNode {
  if (!useHasRole("member")) return null;
  return (
    <Dialog
      title={`Share this ${props.kind}`}
      description="Anyone with the link can read it, without an account. It stays live while the work goes on."
      className="top-[4dvh] max-h-[92dvh] max-w-4xl"
      trigger={<Button icon={Share2}>Share</Button>}
    >
      <ShareForm {...props} />
    </Dialog>
  );
}

function ShareForm({ kind, subjectId, baseId }: ShareProps): ReactNode {
  const trpc = useTRPC();
  const subject = { subjectId, baseId: baseId ?? null };
  const [details, setDetails] = useState(false);
  const [expires, setExpires] = useState(DEFAULT_SHARE_LIFETIME);
  const [item, setItem] = useState<number | null>(null);
  const preview = useQuery(
    trpc.shares.preview.queryOptions(
      { ...subject, details, item: detailsPageStart(item ?? 1) },
      { placeholderData: keepPreviousData },
    ),
  );
  const { data: links = [] } = useQuery(trpc.shares.list.queryOptions(subject));
  const clockMs = useNow();
  const create = useMutation(trpc.shares.create.mutationOptions({ meta: { showsOwnError: true } }));
  const created = links.find(({ id }) => id === create.data?.id)?.url;
  // The link on offer must be the one that the choices and the preview describe.
  const choose =
    <Value,>(setChoice: (value: Value) => void) =>
    (value: Value): void => {
      create.reset();
      setChoice(value);
    };

  return (
    <div className="space-y-4">
      <div className="flex flex-wrap items-end gap-x-6 gap-y-3">
        <label className="flex h-8 flex-1 basis-72 items-center gap-2.5 font-medium">
          <Switch checked={details} onCheckedChange={choose<boolean>(setDetails)} />
          {DETAILS[kind]}
        </label>
        <Field label="Expires" className="grid-flow-col items-center gap-2.5">
          <Select value={expires} options={LIFETIMES} onValueChange={choose<string>(setExpires)} />
        </Field>
        <Button
          variant="primary"
          icon={Link2}
          pending={create.isPending}
          // Nothing is shared that has not been shown below.
          disabled={!preview.isSuccess || preview.isPlaceholderData}
          onClick={() => create.mutate({ ...subject, details, expires })}
        >
          Create link
        </Button>
      </div>
      <FormError error={create.error} />
      {created && (
        <div role="status" className="space-y-1.5">
          <CodeBlock text={created} />
          {isLocalLink(created) && (
            <p className="text-xs text-fg-subtle">
              This address works on this machine only. Set MUSTER_URL to one that others can reach.
            </p>
          )}
        </div>
      )}
      {details && (
        <Callout tone="warning">
          Keys, passwords and absolute paths are masked, but masking cannot know every secret. Read the
          preview first, and remember that later answers will show too.
        </Callout>
      )}
      {links.length > 0 && (
        <Card>
          <ShareTable links={links} isOfOneSubject />
        </Card>
      )}
      <section aria-label="Preview" className="overflow-hidden rounded-lg border">
        <h3 className="border-b bg-subtle px-4 py-1.5 text-xs font-medium text-fg-muted">
          Preview: all that the link shows
        </h3>
        <div className="p-4">
          <QueryState query={preview}>
            {(content) => (
              <SharedContentView
                content={content}
                clockMs={clockMs}
                item={item}
                onSelect={setItem}
                artifactHrefOf={(trial, name) => artifactHref(subjectId, trial, name)}
              />
            )}
          </QueryState>
        </div>
      </section>
    </div>
  );
}
