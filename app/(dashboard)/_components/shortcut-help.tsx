import type { ReactNode } from "react";
import { Dialog } from "@/app/_ui/dialog";
import { Kbd } from "@/app/_ui/kbd";

const SHORTCUTS = [
  { keys: ["⌘ K", "Ctrl K"], action: "Jump to a page, a session or a project" },
  { keys: ["/"], action: "Search" },
  { keys: ["j", "k"], action: "Next or previous row" },
  { keys: ["Enter"], action: "Open the row" },
  { keys: ["[", "]"], action: "Adjacent run" },
  { keys: ["f"], action: "Next failure in a run" },
  { keys: ["Esc"], action: "Close" },
  { keys: ["?"], action: "Show this list" },
];

export function ShortcutHelp(props: { open: boolean; onOpenChange: (open: boolean) => void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" description="No single key spends money or stops a run." {...props}>
      <dl className="divide-y">
        {SHORTCUTS.map(({ keys, action }) => (
          <div key={action} className="flex h-9 items-center justify-between">
            <dt>{action}</dt>
            <dd className="flex gap-1">
              {keys.map((key) => (
                <Kbd key={key}>{key}</Kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
