import {
  Activity,
  CalendarClock,
  Coins,
  FolderGit2,
  Inbox,
  type LucideIcon,
  Play,
  Settings,
  SlidersHorizontal,
  Workflow,
} from "lucide-react";
import type { Project } from "@/app/_client/workspace";

export interface NavEntry {
  label: string;
  href: string;
  icon: LucideIcon;
  /** The paths on which it is marked as current. By default, its own and those below it. */
  matches?: RegExp;
  count?: number;
}

/** The sidebar and the command palette both list these. */
export function projectPages(project: Project): NavEntry[] {
  const base = `/p/${project.slug}`;
  return [
    {
      label: "Inbox",
      href: base,
      icon: Inbox,
      matches: /^\/p\/[^/]+$/,
      count:
        project.waitingApprovals + project.permissionRequests + project.questions + project.scheduleAlerts,
    },
    {
      label: "Runs",
      href: `${base}/runs`,
      icon: Play,
      matches: /^(\/p\/[^/]+)?\/(runs|merges)/,
      count: project.liveRuns,
    },
    {
      label: "Workflows",
      href: `${base}/workflows`,
      icon: Workflow,
      matches: /^\/(p\/[^/]+\/workflows|measurements|compare|optimizations)/,
    },
    { label: "Schedules", href: `${base}/schedules`, icon: CalendarClock },
    { label: "Project settings", href: `${base}/settings`, icon: SlidersHorizontal },
  ];
}

export const TEAM_PAGES: NavEntry[] = [
  { label: "Overview", href: "/team", icon: Activity },
  { label: "Usage", href: "/usage", icon: Coins },
  { label: "Projects", href: "/projects", icon: FolderGit2 },
  { label: "Settings", href: "/settings", icon: Settings },
];

export const SETTINGS_PAGES = [
  { label: "Models", href: "/settings/models" },
  { label: "Agents", href: "/settings/agents" },
  { label: "Workers", href: "/settings/workers" },
  { label: "Members", href: "/settings/members" },
  { label: "API tokens", href: "/settings/tokens" },
  { label: "Share links", href: "/settings/shares" },
  { label: "Webhooks", href: "/settings/webhooks" },
  { label: "Audit trail", href: "/settings/audit" },
];
