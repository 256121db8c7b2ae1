"use client";

import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { Composer } from "./_components/composer";
import { type Choices, SessionChoices } from "./_components/session-choices";
import { SessionFrame } from "./_components/session-frame";
import { useUnsentText } from "./_components/use-unsent-text";
import { Welcome } from "./_components/welcome";

/** A session that is still empty. It is stored with its first message. */
export default function NewSessionPage(): ReactNode {
  const { id: projectId, slug, settings } = useProject();
  const trpc = useTRPC();
  const cache = useQueryClient();
  const router = useRouter();
  const [choices, setChoices] = useState<Choices>({ model: null, access: "read", runtime: settings.runtime });
  const [text, setText] = useUnsentText(projectId);
  const send = useMutation(
    trpc.sessions.send.mutationOptions({
      meta: { changesNothing: true },
      onSuccess({ sessionId }) {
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
        <SessionChoices value={choices} onChange={(change) => setChoices({ ...choices, ...change })} />
      </Composer>
    </SessionFrame>
  );
}
