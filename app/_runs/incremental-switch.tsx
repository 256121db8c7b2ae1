import type { ReactNode } from "react";
import { Switch } from "@/app/_ui/switch";

export function IncrementalSwitch(props: {
  checked: boolean;
  onChange: (checked: boolean) => void;
}): ReactNode {
  return (
    <label className="flex items-start gap-2.5">
      <Switch checked={props.checked} onCheckedChange={props.onChange} />
      <span>
        Incremental
        <span className="block text-xs text-fg-subtle">
          Take earlier answers wherever the files that an agent read are the same today.
        </span>
      </span>
    </label>
  );
}
