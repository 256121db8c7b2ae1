import type { ReactNode } from "react";
import { Select } from "@/app/_ui/select";
import type { Access } from "@/server/core/agents/access";

const ACCESS_OPTIONS: { value: Access; label: string }[] = [
  { value: "read", label: "Read" },
  { value: "edit", label: "Read and edit" },
  { value: "shell", label: "Read, edit and run commands" },
];

interface AccessSelectProps {
  value: Access;
  onValueChange: (access: Access) => void;
  className?: string;
  "aria-label"?: string;
}

export function AccessSelect(props: AccessSelectProps): ReactNode {
  return <Select options={ACCESS_OPTIONS} {...props} />;
}
