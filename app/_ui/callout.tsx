import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { cn } from "./cn";
import { type Tone, TONE_TEXT, TONE_TINT } from "./tone";

const ICONS: Partial<Record<Tone, LucideIcon>> = {
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

interface CalloutProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: ReactNode;
  action?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function Callout({
  tone = "info",
  icon,
  title,
  action,
  className,
  children,
}: CalloutProps): ReactNode {
  const Icon = icon ?? ICONS[tone] ?? Info;
  return (
    <div
      role={tone === "danger" ? "alert" : "status"}
      className={cn("flex flex-wrap gap-2.5 rounded-lg border px-3 py-2.5", TONE_TINT[tone], className)}
    >
      <Icon className={cn("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
      <div className="min-w-0 flex-1 basis-48 wrap-anywhere">
        {title && <p className="font-medium">{title}</p>}
        {children}
      </div>
      {action && <div className="-my-1 flex items-center gap-2 self-center">{action}</div>}
    </div>
  );
}
