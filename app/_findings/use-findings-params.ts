import {
  parseAsBoolean,
  parseAsString,
  parseAsStringLiteral,
  useQueryStates,
  type UseQueryStatesReturn,
} from "nuqs";
import { FINDING_STATES } from "@/server/core/findings/finding";
import { SEVERITIES } from "@/server/core/findings/severity";
import { GROUPS, SORTS } from "./arrange";

const PARSERS = {
  search: parseAsString.withDefault(""),
  state: parseAsStringLiteral(["all", "unresolved", ...FINDING_STATES]).withDefault("all"),
  severity: parseAsStringLiteral(SEVERITIES).withDefault("info"),
  group: parseAsStringLiteral(GROUPS).withDefault("none"),
  sort: parseAsStringLiteral(SORTS).withDefault("severity"),
  reverse: parseAsBoolean.withDefault(false),
  finding: parseAsString,
};

/** All that the table of findings keeps in the page's address. */
export function useFindingsParams(): UseQueryStatesReturn<typeof PARSERS> {
  return useQueryStates(PARSERS);
}
