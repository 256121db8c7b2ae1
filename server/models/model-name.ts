export interface ModelName {
  provider: string;
  id: string;
  variant: string | undefined;
}

export const MAX_MODEL_NAME_LENGTH = 200;

/** Splits `provider/model#variant` at its first slash. Null when it has another form. */
export function parseModelName(name: string): ModelName | null {
  if (name.length > MAX_MODEL_NAME_LENGTH) return null;
  const [, provider, id, variant] = /^([\w.-]+)\/([^\s#\p{C}]+)(?:#([\w.-]+))?$/u.exec(name.trim()) ?? [];
  return provider && id ? { provider: provider.toLowerCase(), id, variant } : null;
}

/** The name without its variant, which is what a price belongs to. */
export function baseName({ provider, id }: ModelName): string {
  return `${provider}/${id}`;
}

export function fullName(name: ModelName): string {
  return name.variant ? `${baseName(name)}#${name.variant}` : baseName(name);
}
