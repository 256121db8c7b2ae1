export function measurementHref(id: string): string {
  return `/measurements/${id}`;
}

export function compareHref(baseId: string, withId: string): string {
  return `/compare?base=${baseId}&with=${withId}`;
}
