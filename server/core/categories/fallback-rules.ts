import { BROWSER, ELEMENT, near, rule, status, TEXT, TIMED_OUT, TOO_MANY, type Rule } from "./rule-phrases";

/** A subject and a complaint close together. */
const WEAK_RULES: Rule[] = [
  rule(
    "CONTENT",
    "text that was not accepted",
    `
    ${near(TEXT, "(?:over|above|beyond|exceeds?|past) (?:\\w+ ){0,3}(?:limit|maximum|length|size)|oversized|longer than|larger than|not allowed|disallowed|withheld|truncated|cut off|repeats?|unparse?able")}
    ${near("\\d+ tokens|characters|graphemes", "limit|max\\w*|allow\\w*|at most|only|fit")}|(?:no|without) (?:content|answer|reply|caption)|must not be (?:empty|blank)`,
  ),
  rule(
    "RATE_LIMIT",
    "a limit that was reached",
    `${near("limits?|allowance|allotment", `${TOO_MANY}|resets?`)}|cool ?down|back off|billing|try again in \\d+`,
  ),
  rule(
    "UI_CHANGE",
    "a locator that matched nothing",
    near(
      ELEMENT,
      "nothing|none|nowhere|not (?:be )?(?:found|exist|located|match\\w*)|no match\\w*|out of range|renamed",
    ),
  ),
  rule(
    "TIMING",
    "an element that was not ready",
    `${near(ELEMENT, "hidden|disabled|cover\\w+|overlay|detached|stale|moving|animat\\w+|invisible")}|in progress|try again (?:shortly|once|when)`,
  ),
  rule(
    "AUTH",
    "a sign-in or an account check",
    `(?:log|sign) ?in|authenticat\\w+|credentials|api key|(?:access|refresh|bearer) token|oauth scopes?`,
  ),
];

/** Signs that count only when no words name a cause. */
export const FALLBACK_RULES: Rule[] = [
  rule("RATE_LIMIT", "a throttling status", `${status("429|529|402")}|retry after \\d+`),
  rule("AUTH", "a status that denies access", status("401|407")),
  rule(
    "UNKNOWN",
    "a program error",
    `key error|type error(?! ~ (?:${TIMED_OUT}))|range error|(?:invalid|negative) timeout|timeout ~ (?:must be|invalid)`,
  ),
  rule(
    "TIMEOUT",
    "a time limit",
    `
    ${TIMED_OUT}|e(?:socket)?timedout|deadline|(?:took|ran|running|taking) (?:for )?(?:too long|longer than|more than)|(?:not|never) (?:finish|complete|respond|return|answer)\\w* (?:with)?in
    (?:exceeded|killed after|no (?:response|output|answer|reply|data|activity)|gave up (?:waiting|after)|(?:aborted|stopped|cancell?ed|terminated) after|still running after) ~ \\d+ ?(?:ms|m|s|sec\\w*|min\\w*|hours?)|maximum execution time
    ${status("408|504|524")}`,
  ),
  rule("AUTH", "a status that denies access", `forbidden|${status("403")}`),
  rule("CONTENT", "a status that rejects the content", `unprocessable|${status("413|422")}`),
  rule(
    "CONTENT",
    "a text assertion",
    `expected (?:sub)?string|assertion error ~ not (?:found )?in|assertion error: assert (?!\\d)[^=<>]{1,200} in`,
  ),
  rule(
    "BROWSER",
    "a browser fault",
    `(?:${BROWSER}) ~ (?:crash\\w*|not (?:running|available|open)|connection|disconnect\\w*|closed|dropped|went away|exited|died|unresponsive|hung)`,
  ),
  ...WEAK_RULES.map((weak) => ({ ...weak, isWeak: true })),
];
