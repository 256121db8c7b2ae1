import { skipToken, useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { FolderGit2, type LucideIcon, MessageSquareText, Plus, Settings } from "lucide-react";
import { useRouter } from "next/navigation";
import { useTheme } from "next-themes";
import { Dialog } from "radix-ui";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useWorkspace } from "@/app/_client/workspace";
import { ChoiceGroup, ChoiceList, ChoiceSearch } from "@/app/_ui/choice-list";
import { DialogBackdrop } from "@/app/_ui/dialog";
import { projectPages, SETTINGS_PAGES, TEAM_PAGES } from "./navigation";
import { THEMES } from "./theme-menu";

interface Choice {
  label: string;
  icon: LucideIcon;
  run: () => void;
}

type Link = Omit<Choice, "run"> & { href: string };

function useSessionLinks(isOpen: boolean): Link[] {
  const { currentProject: project } = useWorkspace();
  const canWrite = useHasRole("member");
  const filter = isOpen && project ? { projectId: project.id, limit: 50 } : skipToken;
  const { data } = useQuery(useTRPC().sessions.list.queryOptions(filter));
  if (!project) return [];
  const base = `/p/${project.slug}/sessions`;
  const recent = (data?.sessions ?? []).map(({ id, title }) => ({
    label: title,
    icon: MessageSquareText,
    href: `${base}/${id}`,
  }));
  return canWrite ? [{ label: "New session", icon: Plus, href: base }, ...recent] : recent;
}

function useChoices(isOpen: boolean): Record<string, Choice[]> {
  const { projects, currentProject } = useWorkspace();
  const { setTheme } = useTheme();
  const router = useRouter();
  const sessions = useSessionLinks(isOpen);
  const link = ({ label, icon, href }: Link): Choice => ({
    label,
    icon,
    run: () => router.push(href),
  });
  return {
    "Go to": [...(currentProject ? projectPages(currentProject) : []), ...TEAM_PAGES].map(link),
    Sessions: sessions.map(link),
    Projects: projects.map(({ name, slug }) => link({ label: name, icon: FolderGit2, href: `/p/${slug}` })),
    Settings: SETTINGS_PAGES.map((page) => link({ ...page, icon: Settings })),
    Theme: THEMES.map(({ value, label, icon }) => ({ label, icon, run: () => setTheme(value) })),
  };
}

export function CommandPalette(props: { open: boolean; onOpenChange: (open: boolean) => void }): ReactNode {
  const groups = Object.entries(useChoices(props.open)).filter(([, choices]) => choices.length > 0);
  return (
    <Dialog.Root {...props}>
      <Dialog.Portal>
        <DialogBackdrop />
        <Dialog.Content
          aria-describedby={undefined}
          className="floating fixed inset-x-3 top-[12dvh] mx-auto max-w-lg"
        >
          <Dialog.Title className="sr-only">Jump to</Dialog.Title>
          <Command label="Jump to" loop vimBindings={false}>
            <ChoiceSearch placeholder="Jump to a page or a project…" />
            <ChoiceList empty="Nothing matches.">
              {groups.map(([heading, choices]) => (
                <ChoiceGroup key={heading} heading={heading}>
                  {choices.map(({ label, icon: Icon, run }, index) => (
                    <Command.Item
                      key={index}
                      value={`${label} ${heading} ${index}`}
                      className="menu-row"
                      onSelect={() => {
                        props.onOpenChange(false);
                        run();
                      }}
                    >
                      <Icon />
                      <span className="truncate">{label}</span>
                    </Command.Item>
                  ))}
                </ChoiceGroup>
              ))}
            </ChoiceList>
          </Command>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
