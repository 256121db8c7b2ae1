import { kindOf, workHref } from "./work-kind";

/** The page of whatever an id names, or null when that kind of thing has none. */
export function subjectHref(id: string): string | null {
  const kind = kindOf(id);
  return kind && workHref(kind, id);
}
