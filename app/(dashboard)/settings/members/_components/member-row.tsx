import { useMutation } from "@tanstack/react-query";
import { Ellipsis, KeyRound, UserMinus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { ROLE_LABELS, ROLE_OPTIONS } from "@/app/(dashboard)/settings/_components/role-field";
import { ShownOnce } from "@/app/(dashboard)/settings/_components/shown-once";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useHasRole, useWorkspace } from "@/app/_client/workspace";
import { Avatar } from "@/app/_ui/avatar";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { Dialog } from "@/app/_ui/dialog";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Select } from "@/app/_ui/select";

type Member = ApiOutputs["team"]["members"][number];

export function MemberRow({ member }: { member: Member }): ReactNode {
  const { viewer } = useWorkspace();
  const isAdmin = useHasRole("admin");
  return (
    <li className="flex items-center gap-3 px-4 py-2.5">
      <Avatar name={member.name} />
      <div className="min-w-0 flex-1">
        <p className="flex items-center gap-2 font-medium">
          <span className="one-line">{member.name}</span>
          {member.id === viewer.id && <Badge>You</Badge>}
        </p>
        <p className="one-line text-fg-subtle">{member.email}</p>
      </div>
      <p className="text-fg-subtle max-sm:hidden">
        Joined <RelativeTime time={member.joinedAt} />
      </p>
      {isAdmin ? (
        <>
          <RoleSelect member={member} />
          <MemberActions member={member} />
        </>
      ) : (
        <Badge>{ROLE_LABELS[member.role]}</Badge>
      )}
    </li>
  );
}

function RoleSelect({ member }: { member: Member }): ReactNode {
  const router = useRouter();
  // The viewer's own role comes with the layout, and may be the one that changed.
  const change = useMutation(
    useTRPC().team.changeRole.mutationOptions({ onSuccess: () => router.refresh() }),
  );
  return (
    <Select
      aria-label={`Role of ${member.name}`}
      className="w-28 shrink-0"
      value={change.isPending ? change.variables.role : member.role}
      options={ROLE_OPTIONS}
      onValueChange={(role) => change.mutate({ id: member.id, role })}
    />
  );
}

function MemberActions({ member: { id, name, email } }: { member: Member }): ReactNode {
  const trpc = useTRPC();
  const [isRemoving, setIsRemoving] = useState(false);
  const remove = useMutation(trpc.team.removeMember.mutationOptions());
  const recover = useMutation(trpc.team.recover.mutationOptions());
  return (
    <>
      <DropdownMenu
        trigger={<Button variant="ghost" size="sm" icon={Ellipsis} aria-label={`Actions for ${name}`} />}
      >
        <MenuItem icon={KeyRound} onSelect={() => recover.mutate({ email })}>
          Create a password reset link
        </MenuItem>
        <MenuItem icon={UserMinus} danger onSelect={() => setIsRemoving(true)}>
          Remove member
        </MenuItem>
      </DropdownMenu>
      {recover.data && (
        <Dialog title={`Password reset link for ${name}`} open onOpenChange={recover.reset}>
          <ShownOnce secret={recover.data.url}>
            It works once, and expires <RelativeTime time={recover.data.expiresAt} />.
          </ShownOnce>
        </Dialog>
      )}
      <ConfirmDialog
        title={`Remove ${name}?`}
        description="They are signed out everywhere, and their API tokens stop working. Their runs stay."
        confirmLabel="Remove member"
        open={isRemoving}
        onOpenChange={setIsRemoving}
        onConfirm={() => remove.mutateAsync({ id })}
      />
    </>
  );
}
