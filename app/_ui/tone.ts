export type Tone = "neutral" | "accent" | "info" | "success" | "warning" | "danger";

export const TONE_TEXT: Record<Tone, string> = {
  neutral: "text-fg-muted",
  accent: "text-accent",
  info: "text-info",
  success: "text-success",
  warning: "text-warning",
  danger: "text-danger",
};

export const TONE_TINT: Record<Tone, string> = {
  neutral: "border-line bg-muted",
  accent: "border-accent/20 bg-accent-soft",
  info: "border-info/20 bg-info-soft",
  success: "border-success/20 bg-success-soft",
  warning: "border-warning/20 bg-warning-soft",
  danger: "border-danger/20 bg-danger-soft",
};
