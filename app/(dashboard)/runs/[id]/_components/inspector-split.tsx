import { type ReactNode, useSyncExternalStore } from "react";
import { Group, Panel, Separator } from "react-resizable-panels";
import { AgentInspector } from "@/app/_runs/agent-inspector";
import { isStepId } from "@/app/_runs/step-rows";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";

const WIDE = "(min-width: 64rem)";

function onWidthChange(listener: () => void): () => void {
  const query = matchMedia(WIDE);
  query.addEventListener("change", listener);
  return () => query.removeEventListener("change", listener);
}

interface InspectorSplitProps {
  callId: string | null;
  onClose: () => void;
  children: ReactNode;
}

/** Puts the selected agent beside `children`, or over them where there is no room. */
export function InspectorSplit({ callId, onClose, children }: InspectorSplitProps): ReactNode {
  const isWide = useSyncExternalStore(
    onWidthChange,
    () => matchMedia(WIDE).matches,
    () => true,
  );
  const title = isStepId(callId ?? "") ? "Step" : "Agent";
  return (
    <>
      <Group className="min-h-0 flex-1">
        <Panel id="agents" minSize="30%">
          {children}
        </Panel>
        {isWide && callId !== null && (
          <>
            <Separator
              aria-label="Resize the inspector"
              className="mx-1 my-2 w-1 rounded-full outline-none hover:bg-line-strong focus-visible:bg-accent"
            />
            <Panel id="inspector" defaultSize="36%" minSize={300}>
              <Card
                key={callId}
                role="region"
                aria-label={title}
                tabIndex={0}
                className="h-full overflow-y-auto p-4 -outline-offset-2"
              >
                <AgentInspector callId={callId} onClose={onClose} />
              </Card>
            </Panel>
          </>
        )}
      </Group>
      {!isWide && callId !== null && (
        <Dialog
          open
          title={title}
          className="top-3 max-h-[calc(100dvh-1.5rem)] max-w-2xl p-4"
          onOpenChange={onClose}
        >
          <AgentInspector callId={callId} />
        </Dialog>
      )}
    </>
  );
}
