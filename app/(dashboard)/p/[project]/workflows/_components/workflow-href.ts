/** `path` picks the file where the name alone cannot: one that a namesake hides, or a name that a browser drops. */
export function workflowHref(
  projectSlug: string,
  { name, path, hiddenBy }: { name: string; path?: string | null; hiddenBy?: string | null },
  view: Record<string, string> = {},
): string {
  const isDots = name === "." || name === "..";
  const query = new URLSearchParams(path && (hiddenBy || isDots) ? { file: path, ...view } : view).toString();
  return `/p/${projectSlug}/workflows/${isDots ? "-" : encodeURIComponent(name)}${query && `?${query}`}`;
}
