/** The items with each value of `key`, in the order in which they come. Node 20 has no Map.groupBy. */
export function groupBy<Item, Key extends keyof Item>(items: Item[], key: Key): Map<Item[Key], Item[]> {
  const groups = new Map<Item[Key], Item[]>();
  for (const item of items) {
    const group = groups.get(item[key]) ?? [];
    group.push(item);
    groups.set(item[key], group);
  }
  return groups;
}
