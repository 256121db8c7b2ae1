/** What the built-in rules are made of. They match the words that message-words.ts leaves. */
import type { Category } from "./category";

export interface Rule {
  category: Category;
  /** The kind of failure, for people. */
  kind: string;
  pattern: RegExp;
  /** Must also occur, on any line. */
  context?: RegExp;
  /** Its words only suggest the cause. */
  isWeak?: boolean;
}

/** Phrases are regular expressions of whole words, in which " ~ " allows a few words in between. */
export function phrases(alternatives: string): RegExp {
  const source = alternatives
    .trim()
    .replace(/\s*\n\s*/g, "|")
    .replaceAll(" ~ ", String.raw`\b.{0,70}?\b`);
  return new RegExp(String.raw`\b(?:${source})(?![a-z\d])`);
}

export function rule(category: Category, kind: string, alternatives: string, context?: string): Rule {
  return { category, kind, pattern: phrases(alternatives), context: context ? phrases(context) : undefined };
}

export const near = (first: string, second: string): string =>
  `(?:${first}) ~ (?:${second})|(?:${second}) ~ (?:${first})`;
export const status = (codes: string): string =>
  `(?<![.$/]|\\d,|after |of |in |expected:? |received:? |took )(?:${codes})(?![.,]\\d| ?(?:ms|s|seconds|bytes|tokens|items|rows|files|tests|records|passed|chars|characters)\\b)`;

export const BROWSER =
  "browser|chrom(?:e|ium)|firefox|webkit|safari|msedge|(?:chrome|gecko|edge|web) ?driver|dev ?tools|cdp|marionette|renderer|electron";
export const TIMED_OUT = "time ?outs?|timed? ?out|timing out";
export const ELEMENT =
  "elements?|locator|selectors?|xpath|button|node|i?frame|input|textbox|text ?area|dropdown|checkbox|editor|composer|modal|dialog";
export const CREDENTIAL =
  "api ?keys?|(?:access|secret|subscription|auth|private|license) keys?|(?<!unexpected |max |input |output |next page |stop )token|credentials?|cookies?|password|session|jwt|bearer|oauth|authorization|client secret|login";
export const BAD_CREDENTIAL =
  "invalid(?:ated)?|expired?|expiry|expires|revoked|missing|incorrect|wrong|bad|rejected|required|malformed|lapsed|disabled|leaked|deleted|stale|unknown|empty|withdrawn|ended|ran out|no longer|not (?:\\w+ ){0,2}(?:valid|set|found|provided|configured|recognized|accepted|supplied|active|correct)";
export const TEXT =
  "text|content|post|tweet|status|message|caption|title|body|prompt|input|comment|commentary|description|request|payload|file|image|video|media|output|response|answer|reply|conversation|share|draft|value|string|field|record|toot|submission";
export const TOO_MANY =
  "exceed(?:s|ed|ing)?|reached|hit|exhausted|used up|over|out of|ran out|run out|spent|depleted|insufficient|too low|not enough";
