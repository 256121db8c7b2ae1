import { z } from "zod";
import { useKept } from "./use-kept";

const textSchema = z.string();

/** What has been typed and not yet sent. */
export function useKeptText(key: string): [string, (text: string) => void] {
  const [text, update] = useKept(key, textSchema, "");
  return [text, (typed) => update(() => typed)];
}
