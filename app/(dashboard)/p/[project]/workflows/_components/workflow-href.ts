/** `path` picks the file where the name alone cannot: one that a namesake hides, or a name that a browser drops. */
export function workflowHref(
  projectSlug: string,
  { name, path, hiddenBy }: { name: string; path?: string | null; hiddenBy?: string | null },
): string {
  const isDots = name === "." || name === "..";
  const query = path && (hiddenBy || isDots) ? `?${new URLSearchParams({ file: path }).toString()}` : "";
  return `/p/${projectSlug}/workflows/${isDots ? "-" : encodeURIComponent(name)}${query}`;
}
