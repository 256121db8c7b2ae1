"use client";

import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { z } from "zod";
import { useTRPC } from "@/app/_client/trpc";
import { useKept } from "@/app/_client/use-kept";
import { useKeptText } from "@/app/_client/use-kept-text";
import { useProject } from "@/app/_client/workspace";
import { ACCESS_LEVELS } from "@/server/core/agents/access";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import { Composer } from "./_components/composer";
import { type Choices, SessionChoices } from "./_components/session-choices";
import { SessionFrame } from "./_components/session-frame";
import { Welcome } from "./_components/welcome";

const chosenSchema = z
  .object({ model: z.string().nullable(), access: z.enum(ACCESS_LEVELS), runtime: z.enum(RUNTIME_NAMES) })
  .partial();

const NOTHING_CHOSEN: Partial<Choices> = {};

/** A session that is still empty. It is stored with its first message. */
export default function NewSessionPage(): ReactNode {
  const { id: projectId, slug, settings } = useProject();
  const trpc = useTRPC();
  const cache = useQueryClient();
  const router = useRouter();
  const [chosen, setChosen] = useKept(`new-session:${projectId}`, chosenSchema, NOTHING_CHOSEN);
  const choices: Choices = { model: null, access: "read", runtime: settings.runtime, ...chosen };
  const [text, setText] = useKeptText(`message:${projectId}`);
  const send = useMutation(
    trpc.sessions.send.mutationOptions({
      meta: { changesNothing: true },
      onSuccess({ sessionId }) {
        setChosen(() => NOTHING_CHOSEN);
        void cache.invalidateQueries(trpc.sessions.list.pathFilter());
        router.push(`/p/${slug}/sessions/${sessionId}`);
      },
    }),
  );

  return (
    <SessionFrame title="New session" choices={choices}>
      <div className="flex-1 overflow-y-auto">
        <Welcome onSuggest={setText} needsModel={choices.runtime === "builtin"} />
      </div>
      <Composer
        text={text}
        onTextChange={setText}
        onSend={(message) => send.mutateAsync({ to: { projectId, ...choices }, text: message })}
        isPending={send.isPending || send.isSuccess}
      >
        <SessionChoices
          value={choices}
          onChange={(change) => setChosen((before) => ({ ...before, ...change }))}
        />
      </Composer>
    </SessionFrame>
  );
}
