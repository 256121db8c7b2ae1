export const ACCESS_LEVELS = ["read", "edit", "shell"] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export const ACCESS_DESCRIPTIONS: Record<Access, string> = {
  read: "Agents can read the project's files and fetch web pages.",
  edit: "Agents can read and change the project's files.",
  shell: "Agents can change the project's files and run commands.",
};

export function allows(granted: Access, needed: Access): boolean {
  return ACCESS_LEVELS.indexOf(granted) >= ACCESS_LEVELS.indexOf(needed);
}

export function lowerAccess(first: Access, second: Access): Access {
  return allows(first, second) ? second : first;
}
