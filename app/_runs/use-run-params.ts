import {
  createParser,
  parseAsBoolean,
  parseAsString,
  parseAsStringLiteral,
  useQueryStates,
  type UseQueryStatesReturn,
} from "nuqs";

const TABS = ["agents", "findings", "result", "changes", "log", "script", "history"] as const;
export type RunTab = (typeof TABS)[number];

const parseAsOrdinal = createParser({
  parse: (text) => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : null),
  serialize: String,
});

const PARSERS = {
  tab: parseAsStringLiteral(TABS),
  attempt: parseAsOrdinal,
  agent: parseAsString,
  /** Of the log or of the script, whichever is open. */
  line: parseAsOrdinal,
  search: parseAsString.withDefault(""),
  failed: parseAsBoolean.withDefault(false),
  raw: parseAsBoolean.withDefault(false),
};

/** All that the run page keeps in its address. */
export function useRunParams(): UseQueryStatesReturn<typeof PARSERS> {
  return useQueryStates(PARSERS);
}
