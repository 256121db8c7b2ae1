export function measurementHref(id: string): string {
  return `/measurements/${id}`;
}

/** With several to compare with, each is also shown beside the others. */
export function compareHref(baseId: string, ...withIds: string[]): string {
  return `/compare?base=${baseId}&with=${withIds.join(",")}`;
}
