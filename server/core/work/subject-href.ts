const PAGES = new Map([
  ["run", "runs"],
  ["measurement", "measurements"],
  ["optimization", "optimizations"],
]);

/** The page of whatever an id names, or null when that kind of thing has none. */
export function subjectHref(id: string): string | null {
  const page = PAGES.get(id.split("_")[0] ?? "");
  return page === undefined ? null : `/${page}/${id}`;
}
