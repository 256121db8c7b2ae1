/** Reduces a failure message to the words that can show its cause. */

const HEAD_LENGTH = 8000;
const TAIL_LENGTH = 24_000;
const MAX_LINE_LENGTH = 2000;

export interface MessageLine {
  original: string;
  /** In lower case, with names such as `RateLimitError` and `rate_limit` split into words. */
  words: string;
}

const NOISE_LINE = new RegExp(
  [
    String.raw`^\s*at (?:.*[(:]\d+\)?(?: \{)?$|.*\((?:<anonymous>|native|Native Method|index \d+)\)|async )`,
    String.raw`^\s*(?:File ".*", line \d|Traceback \(|raise \w|throw |#\d+ 0x|[\^~ ]+$|>? *\d+ \|)`,
    String.raw`^\s*\(Session info|^\s*(?:Build|System|Driver) info:|^\s*Capabilities |<launching> `,
    String.raw`^\s*(?:[-<>] )?(?:user-agent|accept[\w-]*|authorization|(?:set-)?cookie|content-[\w-]+|keep-alive): `,
    String.raw`^\s*(?:\(node:\d+\) )?(?:\w*Warning:|npm warn)|^\s*(?:✓|✔|ok \d|PASS )`,
  ].join("|"),
  "i",
);

/** What Playwright MCP adds to a result: the page's own words, such as a "Sign in" link, are no cause. */
const PAGE_SECTION =
  /^### (?:Ran Playwright code|Page|Page state|Snapshot|Open tabs|Events|New console messages)\s*$/;

const REPLACEMENTS: [RegExp, string][] = [
  // The names of a browser's tools, and of network errors, say nothing of the browser or of any text.
  [/\bbrowserBackend\.callTool\b|\b(?:\w+__)*browser_[a-z_]+|\bERR_EMPTY_RESPONSE\b/g, " "],
  // The peer's address is the only sign that a refused connection was the browser's.
  [
    /:(?:9222|9515|4444)\b|port=(?:9222|9515|4444)\b|\/devtools\/browser|url: \/session\b|\/json\/version|\/wd\/hub/g,
    " browser-endpoint ",
  ],
  // Likewise the address that a page ended up at, for a sign-in that was demanded.
  [
    /\b(?:received(?: string)?:|unexpected value|current url:?|landed on) +["']?https?:[^\s"'?]{1,200}\/(?:log-?in|sign[-_]?in|checkpoint|authwall)\b/gi,
    " redirected to login ",
  ],
  [/\b[a-z]{2,10}:\/\/[^\s"'`)]*|<url>/g, " "],
  [
    /<(?!title|h1)([a-z][\w-]*)\s[^<>]{0,400}>(?:[^<>]{0,100}<\/\1>)?|<(button|a|span|label)>[^<>]{0,100}<\/\2>/g,
    " <element> ",
  ],
  [
    /\b(?:locator|frame_?locator|get_?by_?[a-z]+|By(?:\.\w+)?|querySelector(?:All)?)\((?:"[^"]*"|'[^']*'|[^()"']){1,300}\)/gi,
    " locator ",
  ],
  [
    /\b(selector|xpath|element|locator|content)(["']?:? ?)(?:"[^"]{0,300}"|'[^']{0,300}'|`[^`]{0,300}`)/gi,
    "$1 x ",
  ],
  [/\((?:reading|setting) '[^']*'\)|["']?\b(?:x-|anthropic-)[\w-]*rate-?limit[\w-]*["']?/gi, " "],
  [/["']?\b\w{0,30}timeout\w{0,10}["']?(?:=|["']: ?)[\w.]+|\btimeout: +\d+(?:ms)?,?\s*$/gi, " "],
  [/(?<![^\s"'`(=:])(?:[A-Za-z]:\\|~?\.{0,2}\/|[\w.@-]{1,80}\/(?=[\w.@-]*[/.]\w))[^\s"'`):,]+/g, " "],
  [
    /(?<![\w.-])[\w.-]{1,80}\.(?:[cm]?[jt]sx?|py|sh|rb|go|java|json|ya?ml|txt|csv|log|png|jpe?g|html|md)\b(?![.(])/g,
    " ",
  ],
  [/(?<![\w-])--[a-z][\w-]*(?:=\S*)?|(?<![^\s"'`])[#.][a-z][\w-]+/gi, " "],
  [
    /\b(?:line|port|pid|id|row|column|position|index|job|issue|build|item|char)[ =:#]{1,2}\d+|(?<=[\d\]]|localhost|\.[a-z]{2,4}):\d+(?::\d+)?\b|\b\d+(?:\.\d+){2,}/gi,
    " ",
  ],
  [/(?<![\w-])(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[a-z])[\w-]{16,}/gi, " "],
];

/** The lines of each error in a chain, innermost cause first. Only a long message's ends are read. */
export function readCauses(message: string): MessageLine[][] {
  const ends =
    message.length > HEAD_LENGTH + TAIL_LENGTH
      ? `${message.slice(0, HEAD_LENGTH)}\n${message.slice(-TAIL_LENGTH)}`
      : message;
  const text = stripColors(ends)
    .replace(/\\{1,4}n(?![a-z])/g, " ")
    .replace(/\\{1,8}(?=["'])/g, "");
  let current: MessageLine[] = [];
  const causes = [current];
  let isSource = false;
  let isPage = false;
  for (const line of text.split(/\r\n?|\n/)) {
    if (line.startsWith("### ")) isPage = PAGE_SECTION.test(line);
    if (isPage && !line.startsWith("- HTTP status:")) continue;
    // Python prints the innermost cause first; Node, Java and Rust print it last.
    if (/^(?:During handling of the above|The above exception was)/.test(line)) causes.push((current = []));
    else if (/^\s*(?:Caused by\b|\[?cause\]?:)/i.test(line)) causes.unshift((current = []));
    const skip = NOISE_LINE.test(line.slice(0, MAX_LINE_LENGTH)) || (isSource && /^\s/.test(line));
    isSource = /^\s*File ".*", line \d/.test(line);
    for (let at = 0; !skip && at < line.length; at += MAX_LINE_LENGTH) {
      const original = line.slice(at, at + MAX_LINE_LENGTH + 100);
      current.push({ original: original.trim(), words: toWords(original) });
    }
  }
  return causes;
}

export function stripColors(text: string): string {
  return text.replace(/\p{Cc}\[[\d;]+[mK]/gu, "");
}

function toWords(line: string): string {
  return REPLACEMENTS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), line)
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})/g, " ")
    .toLowerCase()
    .replace(/\bcan(?:['’]t|not)\b/g, "can not")
    .replace(/n['’]t\b/g, " not")
    .replace(/[\s_"'`’-]+/g, " ")
    .trim();
}
