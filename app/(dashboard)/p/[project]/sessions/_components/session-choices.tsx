import { useQuery } from "@tanstack/react-query";
import { Check, ChevronDown, Eye, type LucideIcon, Pencil, SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useProject, useWorkspace } from "@/app/_client/workspace";
import { RuntimeMenu } from "@/app/_runtimes/runtime-menu";
import { Button } from "@/app/_ui/button";
import { cn } from "@/app/_ui/cn";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";
import { ModelPicker } from "@/app/_ui/model-picker";
import { type Access, ACCESS_LEVELS } from "@/server/core/agents/access";
import type { SessionView } from "@/server/core/sessions/session-view";
import { turnAccess } from "@/server/core/sessions/turn-access";

export type Choices = Pick<SessionView, "model" | "access" | "runtime">;

const ACCESS_LOOKS: Record<Access, { label: string; hint: string; icon: LucideIcon }> = {
  read: { label: "Read", hint: "Reads files and web pages", icon: Eye },
  edit: { label: "Edit", hint: "Also changes files, without asking", icon: Pencil },
  shell: { label: "Shell", hint: "Also runs commands, without asking", icon: SquareTerminal },
};

/** The model of a session that has chosen none. Null when there is none, and undefined until that is known. */
export function useDefaultModel(): string | null | undefined {
  const { data } = useQuery(useTRPC().models.choices.queryOptions());
  return useProject().settings.model ?? data?.defaultModel;
}

export function SessionChoices(props: {
  value: Choices;
  onChange: (change: Partial<Choices>) => void;
}): ReactNode {
  const { value, onChange } = props;
  const defaultModel = useDefaultModel();
  const { label, icon } = ACCESS_LOOKS[value.access];
  const { viewer } = useWorkspace();
  const isLowered = turnAccess(value.access, viewer, useProject().settings) !== value.access;
  const builtinDefault = defaultModel ? `${defaultModel} (default)` : "Choose a model";
  const accessButton = (
    <Button
      variant="ghost"
      size="sm"
      icon={icon}
      aria-label={`Access: ${label}`}
      className={cn(value.access !== "read" && "bg-warning-soft text-warning")}
    >
      {label}
      <ChevronDown className="text-fg-subtle" />
    </Button>
  );
  return (
    <>
      <ModelPicker
        aria-label="Session's model"
        className="h-7! w-auto! max-w-64 gap-1.5 border-0! px-2! text-xs! font-medium text-fg-muted! shadow-none! hover:bg-muted"
        value={value.model}
        emptyLabel={value.runtime === "builtin" ? builtinDefault : "Default model"}
        onValueChange={(model) => onChange({ model })}
      />
      <RuntimeMenu value={value.runtime} onValueChange={(runtime) => onChange({ runtime })} />
      <DropdownMenu trigger={accessButton} align="start">
        {ACCESS_LEVELS.map((access) => (
          <MenuItem key={access} icon={ACCESS_LOOKS[access].icon} onSelect={() => onChange({ access })}>
            <span className="flex-1 py-1.5">
              <span className="block font-medium">{ACCESS_LOOKS[access].label}</span>
              <span className="block text-xs text-fg-muted">{ACCESS_LOOKS[access].hint}</span>
            </span>
            <Check className={cn(access !== value.access && "invisible")} />
          </MenuItem>
        ))}
      </DropdownMenu>
      {isLowered && (
        <span className="px-2 text-xs text-fg-muted">
          Your messages get Read access, since this project needs a second approver.
        </span>
      )}
    </>
  );
}
