import { useMutation } from "@tanstack/react-query";
import { Keyboard, KeyRound, LogOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import { callAuth } from "@/app/_client/call-auth";
import { forgetKept } from "@/app/_client/use-kept";
import { useWorkspace } from "@/app/_client/workspace";
import { Avatar } from "@/app/_ui/avatar";
import { Dialog } from "@/app/_ui/dialog";
import { DropdownMenu, MenuItem, MenuLabel, MenuSeparator } from "@/app/_ui/dropdown-menu";
import { ChangePasswordForm } from "./change-password-form";

export function UserMenu({ onHelp }: { onHelp: () => void }): ReactNode {
  const { viewer } = useWorkspace();
  const [isChangingPassword, setIsChangingPassword] = useState(false);
  const signOut = useMutation({
    mutationFn: () => callAuth("sign-out"),
    onSuccess() {
      forgetKept();
      location.assign("/sign-in");
    },
    meta: { changesNothing: true },
  });
  const trigger = (
    <button
      type="button"
      aria-label={`Account: ${viewer.name}`}
      className="flex h-9 min-w-0 flex-1 items-center gap-2 rounded-md px-1.5 font-medium hover:bg-muted"
    >
      <Avatar name={viewer.name} />
      <span className="truncate">{viewer.name}</span>
    </button>
  );
  return (
    <>
      <DropdownMenu trigger={trigger} align="start">
        <MenuLabel>Your role: {viewer.role}</MenuLabel>
        <MenuItem icon={Keyboard} onSelect={onHelp}>
          Keyboard shortcuts
        </MenuItem>
        <MenuItem icon={KeyRound} onSelect={() => setIsChangingPassword(true)}>
          Change password
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={LogOut} onSelect={() => signOut.mutate()}>
          Sign out
        </MenuItem>
      </DropdownMenu>
      <Dialog
        title="Change password"
        description="Your other browsers will be signed out."
        open={isChangingPassword}
        onOpenChange={setIsChangingPassword}
      >
        <ChangePasswordForm onDone={() => setIsChangingPassword(false)} />
      </Dialog>
    </>
  );
}
