import { isRecord, parseJson } from "@/server/core/json";

/** The JSON in an output: all of it, a fenced block, or else its last line, after any logging. */
export function findJson(output: string): unknown {
  const text = output.trim();
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  const candidates = [
    text,
    text.split(/^```(?:json)?$/m).at(-2) ?? "",
    /^[{[]/.test(lastLine) ? lastLine : "",
  ];
  return candidates.map(parseJson).find((value) => value !== undefined);
}

/** Follows a path such as `data.items[0].id`. An exact key wins over one in another letter case. */
export function fieldAt(json: unknown, path: string): unknown {
  return (path.match(/[^.[\]]+/g) ?? []).reduce((value: unknown, key) => {
    if (Array.isArray(value)) return value[Number(key)] as unknown;
    if (!isRecord(value)) return undefined;
    if (Object.hasOwn(value, key)) return value[key];
    return Object.entries(value).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1];
  }, json);
}
