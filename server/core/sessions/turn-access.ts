import type { Access } from "@/server/core/agents/access";
import type { ProjectSettings } from "@/server/core/project-settings";
import { hasRole, type Role } from "@/server/core/team/actor";

/**
 * What a session's agent may do for someone with this role. An agent that can change files would let a member do
 * alone what the project wants two people for. An admin could turn that rule off anyway.
 */
export function turnAccess(
  chosen: Access,
  person: { role: Role },
  { requireSecondApprover }: Pick<ProjectSettings, "requireSecondApprover">,
): Access {
  return hasRole(person, requireSecondApprover ? "admin" : "member") ? chosen : "read";
}
