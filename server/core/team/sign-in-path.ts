/** The sign-in page, which afterwards leads on to `next`. */
export function signInPath(next: string): string {
  return next === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next }).toString()}`;
}

/** Where to go after signing in: `next` if it is a page of this site, else the start page. */
export function pathAfterSignIn(next: string | undefined): string {
  return next !== undefined && /^\/(?![/\\])[!-~]*$/.test(next) ? next : "/";
}
