import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { cn } from "./cn";

const WIDTHS = { narrow: "max-w-4xl", wide: "max-w-6xl", full: "" };

interface PageBodyProps {
  width?: keyof typeof WIDTHS;
  className?: string;
  children: ReactNode;
}

/** A page's margins. The shell's main element scrolls and has a fixed height, so `h-full` fills the window. */
export function PageBody({ width = "wide", className, children }: PageBodyProps): ReactNode {
  const look = "mx-auto flex w-full flex-col gap-6 px-4 py-5 sm:px-8 sm:py-7";
  return <div className={cn(look, WIDTHS[width], className)}>{children}</div>;
}

interface PageHeaderProps {
  /** Also names the browser's tab. */
  title: string;
  /** Badges that follow the title. */
  status?: ReactNode;
  description?: ReactNode;
  /** The pages above this one. */
  trail?: readonly { href: string; label: string }[];
  actions?: ReactNode;
}

export function PageHeader({ title, status, description, trail, actions }: PageHeaderProps): ReactNode {
  return (
    <header className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
      <title>{`${title} · Muster`}</title>
      <div className="min-w-0 flex-1 basis-64">
        {trail && (
          <nav aria-label="Breadcrumb" className="mb-1 flex items-center gap-1 text-fg-subtle">
            {trail.map(({ href, label }) => (
              <Link key={href} href={href} className="flex min-w-0 items-center gap-1 hover:text-fg">
                <span className="truncate">{label}</span>
                <ChevronRight className="size-3.5 shrink-0" />
              </Link>
            ))}
          </nav>
        )}
        <div className="flex min-h-8 flex-wrap items-center gap-x-2.5 gap-y-1">
          <h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
          {status}
        </div>
        {description && <div className="text-fg-muted wrap-anywhere">{description}</div>}
      </div>
      {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
    </header>
  );
}

interface SectionProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, description, actions, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-3">
      <div className="flex flex-wrap items-end justify-between gap-x-6 gap-y-2">
        <div className="min-w-0 flex-1 basis-48">
          <h2 className="text-base font-semibold">{title}</h2>
          {description && <p className="text-fg-muted">{description}</p>}
        </div>
        {actions && <div className="flex items-center gap-2">{actions}</div>}
      </div>
      {children}
    </section>
  );
}
