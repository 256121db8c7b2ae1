import { LoaderCircle, type LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ComponentProps, KeyboardEvent, MouseEvent, ReactNode } from "react";
import { actOnce } from "./act-once";
import { cn } from "./cn";
import { Tooltip } from "./tooltip";

const VARIANTS = {
  primary: "bg-primary text-white shadow-card hover:bg-primary-hover",
  secondary: "border border-line-strong bg-surface text-fg shadow-card hover:bg-muted",
  ghost: "text-fg-muted hover:bg-muted hover:text-fg",
  danger: "border border-danger/30 bg-danger-soft text-danger hover:border-danger/70",
};

const SIZES = {
  sm: "h-7 gap-1.5 px-2 text-xs [&>svg]:size-3.5",
  md: "h-8 gap-1.5 px-3 text-sm max-sm:h-9 [&>svg]:size-4",
};

interface Look {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  icon?: LucideIcon;
  className?: string;
}

function buttonClass({ variant = "secondary", size = "md", className }: Look): string {
  return cn(
    "inline-flex shrink-0 items-center justify-center rounded-md font-medium whitespace-nowrap transition-colors disabled:opacity-50",
    VARIANTS[variant],
    SIZES[size],
    className,
  );
}

export interface ButtonProps extends ComponentProps<"button">, Look {
  /** Shows a spinner and takes no second click. */
  pending?: boolean;
}

/** A double click, or Enter held down, presses it once. */
export function Button(props: ButtonProps): ReactNode {
  const {
    variant,
    size,
    className,
    icon: Icon,
    pending,
    disabled,
    onClick,
    onKeyDown,
    children,
    ...rest
  } = props;
  const isToggle = props["aria-pressed"] !== undefined;
  function click(event: MouseEvent<HTMLButtonElement>): void {
    // The server can answer between the clicks of a double click, and the second may even meet another button.
    if (event.detail > 1 && !isToggle) event.preventDefault();
    else actOnce(event, () => onClick?.(event));
  }
  function press(event: KeyboardEvent<HTMLButtonElement>): void {
    if (event.key === "Enter" && event.repeat) event.preventDefault();
    else onKeyDown?.(event);
  }
  return (
    <button
      type="button"
      className={buttonClass({ variant, size, className })}
      disabled={disabled === true || pending}
      onClick={click}
      onKeyDown={press}
      {...rest}
    >
      {pending ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function ButtonLink(props: ComponentProps<typeof Link> & Look): ReactNode {
  const { variant, size, className, icon: Icon, children, ...rest } = props;
  return (
    <Link className={buttonClass({ variant, size, className })} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

/** For an address that is no page, which Next.js must neither prefetch nor render. */
export function ButtonAnchor({
  variant,
  size,
  className,
  ...rest
}: ComponentProps<"a"> & Omit<Look, "icon">): ReactNode {
  return <a className={buttonClass({ variant, size, className })} {...rest} />;
}

/** A button that is only an icon. `label` is its tooltip and its accessible name. */
export function IconButton(props: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  const { label, className, ...rest } = props;
  return (
    <Tooltip content={label}>
      <Button variant="ghost" aria-label={label} className={cn("aspect-square px-0", className)} {...rest} />
    </Tooltip>
  );
}
