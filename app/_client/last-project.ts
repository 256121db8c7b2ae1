/** Holds the slug of the project that this browser last had open. */
export const LAST_PROJECT_COOKIE = "muster.project";

const YEAR_SECONDS = 365 * 24 * 60 * 60;

export function rememberProject(slug: string): void {
  document.cookie = `${LAST_PROJECT_COOKIE}=${slug}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
}
