import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Field } from "@/app/_ui/field";
import { Select } from "@/app/_ui/select";
import { hasRole, type Role, ROLES } from "@/server/core/team/actor";

export const ROLE_LABELS: Record<Role, string> = { viewer: "Viewer", member: "Member", admin: "Admin" };
export const ROLE_OPTIONS = ROLES.map((value) => ({ value, label: ROLE_LABELS[value] }));

const DESCRIPTIONS: Record<Role, string> = {
  viewer: "Reads every project, run and conversation. Changes nothing.",
  member: "Also proposes, approves, stops and resumes runs, and so can run commands on the workers.",
  admin: "Also manages projects, models and members.",
};

/** Offers the roles up to the viewer's own. */
export function RoleField({ role, onChange }: { role: Role; onChange: (role: Role) => void }): ReactNode {
  const { viewer } = useWorkspace();
  const options = ROLE_OPTIONS.filter(({ value }) => hasRole(viewer, value));
  return (
    <Field label="Role" hint={DESCRIPTIONS[role]}>
      <Select value={role} options={options} onValueChange={onChange} />
    </Field>
  );
}
