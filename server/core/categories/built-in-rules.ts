/** One rule per kind of failure, over the words that message-words.ts leaves. The first match wins. */
import type { Category } from "./category";

export interface Rule {
  category: Category;
  /** The kind of failure, for people. */
  kind: string;
  pattern: RegExp;
  /** Must also occur, on any line. */
  context?: RegExp;
}

/** Phrases are regular expressions of whole words, in which " ~ " allows a few words in between. */
function phrases(alternatives: string): RegExp {
  const source = alternatives
    .trim()
    .replace(/\s*\n\s*/g, "|")
    .replaceAll(" ~ ", String.raw`\b.{0,70}?\b`);
  return new RegExp(String.raw`\b(?:${source})(?![a-z\d])`);
}

function rule(category: Category, kind: string, alternatives: string, context?: string): Rule {
  return { category, kind, pattern: phrases(alternatives), context: context ? phrases(context) : undefined };
}

const near = (first: string, second: string): string =>
  `(?:${first}) ~ (?:${second})|(?:${second}) ~ (?:${first})`;
const status = (codes: string): string =>
  `(?<![.$/]|\\d,|after |of |in |expected:? |received:? |took )(?:${codes})(?![.,]\\d| ?(?:ms|s|seconds|bytes|tokens|items|rows|files|tests|records|passed|chars|characters)\\b)`;

const BROWSER =
  "browser|chrom(?:e|ium)|firefox|webkit|safari|msedge|(?:chrome|gecko|edge|web) ?driver|dev ?tools|cdp|marionette|renderer|electron";
const TIMED_OUT = "time ?outs?|timed? ?out|timing out";
const ELEMENT =
  "elements?|locator|selectors?|xpath|button|node|i?frame|input|textbox|text ?area|dropdown|checkbox|editor|composer|modal|dialog";
const CREDENTIAL =
  "api ?keys?|(?:access|secret|subscription|auth|private|license) keys?|(?<!unexpected |max |input |output |next page |stop )token|credentials?|cookies?|password|session|jwt|bearer|oauth|authorization|client secret|login";
const BAD_CREDENTIAL =
  "invalid(?:ated)?|expired?|expiry|expires|revoked|missing|incorrect|wrong|bad|rejected|required|malformed|lapsed|disabled|leaked|deleted|stale|unknown|empty|withdrawn|no longer|not (?:\\w+ ){0,2}(?:valid|set|found|provided|configured|recognized|accepted|supplied|active|correct)";
const TEXT =
  "text|content|post|tweet|status|message|caption|title|body|prompt|input|comment|commentary|description|request|payload|file|image|video|media|output|response|answer|reply|conversation|share|draft|value|string|field|record|toot|submission";
const TOO_MANY =
  "exceed(?:s|ed|ing)?|reached|hit|exhausted|used up|over|out of|ran out|run out|spent|depleted|insufficient|too low|not enough";

/** Words that name a cause. */
export const CAUSE_RULES: Rule[] = [
  rule(
    "UNKNOWN",
    "an invalid selector",
    `
    invalid selector|(?:not a|is no) valid (?:css )?(?:selector|xpath)|while parsing (?:css )?selector
    unknown engine|unrecognized expression|(?:malformed|illegal) (?:selector|xpath)`,
  ),
  rule(
    "BROWSER",
    "a missing or mismatched browser",
    `
    browser ?type\\.(?:launch|connect)\\w*|session not created|no such driver|playwright install|missing x server
    (?:${BROWSER})(?: (?:binary|executable|distribution|version|process|instance|service))?\\W{0,3}(?:\\w+ )?(?:(?:is|was|are|could|can) )?(?:not (?:be )?(?:found|installed|located|reachable)|missing|enoent)
    (?:(?:not|unable to|failed to) (?:find|locate|obtain)|no) (?:\\w+ ){0,3}(?:${BROWSER})(?! context)
    (?:${BROWSER}) ~ (?:only supports|needs to be in path|shared libraries)|executable does not exist|dependencies to run browsers
    dev ?tools active port|cypress (?:binary|executable|failed to start|verification)`,
  ),
  rule(
    "UNKNOWN",
    "a bug or a missing program",
    `
    reference error|name error|attribute error|import error|module not found|no module named|indentation error
    can not (?:read|set|destructure) propert\\w+|is not (?:a function|a constructor|iterable|callable|subscriptable)
    unexpected keyword argument|positional arguments?|command not found|can not find (?:module|package)
    (?:unknown|unrecognized|invalid|illegal) option|unbound (?:variable|local)|zero division|null pointer
    maximum (?:call stack|recursion)|nil pointer|error ts\\d+|syntax error near|invalid syntax|^curl: option`,
  ),
  rule(
    "BROWSER",
    "a browser that did not start or connect",
    `
    (?:failed|unable|not|never|${TIMED_OUT}|error) ~ (?:launch|start|connect|attach|reach|spawn)\\w* (?:to |with )?(?:the |a )?(?:\\w+ )?(?:${BROWSER})
    (?:${BROWSER}) (?:\\w+ ){0,2}(?:failed to|did not|could not|not|never) (?:be )?(?:start|launch|connect|initiali[sz]|respond)\\w*
    (?:waiting for|wait for) (?:the )?(?:${BROWSER}|ws endpoint)|browser (?:start|launch) (?:event|failed|error|${TIMED_OUT})
    ${near("browser endpoint", "refused|econnrefused|failed|max retries|reset|hang up")}
    no cdp|cdp client|connection (?:to|with) (?:the )?(?:${BROWSER})|user data dir\\w* ~ in use|singleton ?lock|no usable sandbox`,
  ),
  rule(
    "BROWSER",
    "a browser that crashed or closed",
    `
    (?:target|page|tab|window|${BROWSER}|browser context)(?: (?:process|session|window|instance|connection))? (?:(?:has|have|was|is|been|had|got|just|already|unexpectedly) ){0,3}(?:crashed|closed?(?= error|d|$)|closed|disconnected|died|exited|killed|gone|terminated|quit)
    invalid session id|no such (?:session|window)|session deleted|not connected to dev ?tools|page crash
    browsing context has been discarded|protocol error ~ (?:closed|disconnected)|browser (?:is )?already (?:running|in use)|aw, snap`,
  ),
  rule(
    "UNKNOWN",
    "the local disk, memory or files",
    `
    enospc|edquot|disk (?:quota|is full|full)|no space left|out of memory|enomem|memory error|oom ?killed|emfile|too many open files
    eacces|eperm|errno 13|read only file system|eaddrinuse|enoent|no such file|file not found error|database is locked
    (?:ba|z)?sh: ~ permission denied|(?:mkdir|cp|mv|rm|touch|cat|open): ~ permission denied|docker daemon`,
  ),
  rule(
    "UNKNOWN",
    "DNS or TLS",
    `
    enotfound|eai again|getaddrinfo|name not resolved|not resolve host|name resolution|name or service not known
    certificate|err cert|err ssl|ssl error|host key verification`,
  ),
  rule(
    "CONTENT",
    "more than the model can take",
    `
    context (?:length|window|size|limit)|(?:prompt|input|conversation) (?:is |was )?too (?:long|large|big)
    (?:input|prompt) token count|token exceeded|maximum (?:allowed |number of )?(?:output )?tokens|output token (?:maximum|limit)
    (?:finish|stop) reason\\W+(?:length|max tokens)`,
  ),
  rule(
    "RATE_LIMIT",
    "throttling",
    `
    rate ?limit\\w*|too many (?:\\w+ )?(?:requests|attempts|calls|connections|posts|messages|actions|times)|throttl\\w+|slow ?down
    flood(?: wait| control)?|doing (?:that|this) too (?:much|often)|too (?:fast|quickly|frequently|often)
    (?:requests|tokens|calls) per (?:min\\w*|second|hour|day)|wait a few minutes|rate exceeded|take a break|abuse detection`,
  ),
  rule(
    "RATE_LIMIT",
    "a used-up quota or credit",
    `
    quotas?(?! project)|resource (?:has been )?exhausted|payment required|usage ?cap\\w*|${near("credits?|balance|funds|allowance", `${TOO_MANY}|no|more|empty|zero`)}
    (?:usage|daily|weekly|monthly|hourly|hour|spend\\w*|billing|plan|request|posting|publishing|update|session|key|tier|concurrency|invitation) (?:\\w+ )?(?:limits?|cap)
    (?:hit|reached|used up) your ~ limit|limit ~ resets?|limit how often|(?:top up|add credits)`,
  ),
  rule(
    "RATE_LIMIT",
    "an overloaded provider",
    `overloaded|(?:at|over|no|insufficient|out of) capacity|high (?:demand|load|traffic)|(?:server|model|service)s? (?:is |are )?(?:too )?busy`,
  ),
  rule(
    "CONTENT",
    "a duplicate",
    `
    duplicate[sd]?(?! key| column| identifier)|already (?:been )?(?:posted|published|sent|submitted|said|shared|tweeted)|already sub
    (?:identical|same) ~ (?:post|tweet|content|text|message)`,
  ),
  rule(
    "CONTENT",
    "a refusal by moderation",
    `
    moderation|content (?:management )?(?:polic(?:y|ies)|filter\\w*)|usage polic(?:y|ies)|safety (?:system|filters?|settings|reasons|ratings)
    (?:blocked|reason) ~ (?:safety|recitation)|prohibited content|flagged|community (?:standards|guidelines)|spam\\w*|guardrails?|model refused|refusal`,
  ),
  rule(
    "UI_CHANGE",
    "a locator that matched several elements or the wrong kind",
    `
    strict mode violation|resolved to \\d+ elements|(?:multiple|several|more than one|ambiguous) (?:matching )?(?:elements?|match(?:es)?)
    (?:element|node)(?: \\w+)? (?:is|was) (?:not|no|something other than) (?:an? |of type )\\W?\\w+|not a checkbox|unexpected tag name|iframe> was expected
    only (?:works|be called) on|can not be filled|requires a valid \\w+ element|non multiple file input`,
  ),
  rule(
    "TIMING",
    "an element that was not ready",
    `
    stale element|not interactable|click intercepted|intercepts pointer events|not clickable|would receive the click|obscure[sd]
    (?:${ELEMENT}) ~ (?:not (?:yet |currently )?(?:visible|enabled|stable|editable|attached|displayed|ready|in view)|(?:is|was|still|being|currently|got|been|became) (?:hidden|disabled|covered|detached|animating|moving|read ?only|invisible|stale))
    resolved to hidden|outside of the viewport|move target out of bounds|invalid element state|detached (?:from|frame|shadow|element|input)|frame (?:was |got )?detached
    (?:until|for) element (?:is|to be) (?:not )?(?:visible|enabled|clickable)(?!,| and)|no longer attached|page updated while|scrolled into view`,
  ),
  rule(
    "TIMING",
    "a page that navigated mid-action",
    `
    (?:execution )?context was destroyed|interrupted by another navigation|page is navigating|can not find context with
    (?:page|target) navigated|main frame ~ (?:early|ready)|not belong to the document|document (?:was )?unloaded`,
  ),
  rule(
    "CONTENT",
    "a text assertion",
    `to (?:have|contain) (?:text|value|title)`,
    `received(?: string)?:(?! <element)|unexpected value|but the (?:text|value)|actual value:(?! none)`,
  ),
  rule(
    "TIMING",
    "an element that was not ready",
    `locator resolved to`,
    `${TIMED_OUT}|to be (?:visible|enabled|hidden)`,
  ),
  rule(
    "UI_CHANGE",
    "a locator that matched nothing",
    `
    no such (?:element|frame|shadow root)|waiting for (?:locator|selector|xpath|element to be located|frame)|waiting for ~ selector
    (?:unable to|not|failed to|never) (?:find|locate|found) (?:\\w+ ){0,4}(?:${ELEMENT}|option|link|content)|expected to find (?:element|content)
    no (?:\\w+ )?(?:elements?|node|i?frame|button)(?! of)|(?:${ELEMENT})(?:\\(s\\))?(?: [^ :]+){0,5} (?:not found|not (?:be )?(?:found|located|present)|does not exist|no longer exists|missing)
    (?:${ELEMENT}) ~ (?:match(?:ed|es)? (?:no|nothing|0|zero)|not match any)|resolved to 0|ref ~ not found ~ snapshot|(?:layout|ui|markup) (?:has |may have )?changed`,
  ),
  rule(
    "TIMING",
    "something still loading or processing",
    `
    (?:still|currently) (?:being )?(?:load|process|upload|pend|transcod|initiali[sz]|render|start|index|build|sav)\\w+(?! after)|still in progress|is loading|being processed
    not (?:yet )?ready|not yet (?:available|loaded|finished|processed|complete\\w*)|not (?:\\w+ ){1,3}yet|before ~ (?:ready|finished|loaded|completed)
    not (?:finished|done) (?:process|upload|load)ing|media (?:id )?is not available|spinner|race condition|warming up|too early`,
  ),
  rule(
    "CONTENT",
    "text that is too long or empty",
    `
    (?:${TEXT}|msg|entity|name) ~ too (?:long|large|big|short)|too long\\W*$|too many (?:characters|tokens|hashtags|images|mentions)
    (?:character|length|size) limit|(?:${TOO_MANY}|longer than|more than|at most|maximum|fewer|limit) ~ (?:characters|chars|graphemes)|or fewer in length|bit shorter|max(?:imum)? (?:allowed )?length
    (?:${TEXT})s? (?:\\w+ ){0,2}(?:is|was|be|are|came back|stayed|remained) (?:still )?(?:empty|blank)|(?:empty|blank) (?:${TEXT})(?! from server)|must be non ?empty|no text|text empty`,
  ),
  rule(
    "AUTH",
    "a sign-in or an account check",
    `
    unauthori[sz]ed|unauthenticated|not (?:\\w+ )?(?:authenticated|authori[sz]ed|(?:logged|signed) in)|(?:logged|signed) out|not authed
    (?:authentication|auth|authori[sz]ation|log ?in|sign ?in) (?:has |is |was )?(?:error|fail\\w*|required|needed|denied|exception|wall)|invalid (?:auth\\w*|grant|client)
    (?:not|unable to|failed to) (?:authenticate|log ?in|sign in)|(?:please|must|need to|needs to) (?:be )?(?:re ?)?(?:log(?:ged)? ?in|sign(?:ed)? in|authenticate)|requires? (?:authentication|log ?in)
    (?:log|sign) ?in (?:again|to (?:continue|confirm|view))|re ?authenticat\\w+|redirected to ~ (?:log ?in|sign ?in)|2fa|mfa|two (?:factor|step)|verification code|one time (?:code|password)|(?:re|h)?captcha
    (?:checkpoint|challenge) required|security (?:check|challenge)|(?:verify|confirm) (?:your|you are|that you) ~ (?:identity|human|account|email|bot)
    account ~ (?:suspended|locked|disabled|deactivated|restricted|inactive|banned)|not read (?:username|password)|permission denied \\(publickey`,
  ),
  rule(
    "AUTH",
    "a missing, wrong or expired credential",
    `
    (?:${CREDENTIAL})(?: [^ ]+){0,7}? (?:${BAD_CREDENTIAL})|(?:${BAD_CREDENTIAL}|no|without)(?: \\w+){0,3} (?:${CREDENTIAL})
    (?:not|unable to|failed to) (?:refresh|renew|locate|load|find|resolve|obtain|verify|validate) ~ (?:${CREDENTIAL}|authentication)|(?:token refresh|api key|credentials?) ~ (?:failed|must be set|error)|key error: ~ (?:api key|token)
    signature ~ not match`,
  ),
  rule(
    "AUTH",
    "a denied scope or permission",
    `
    (?:insufficient|missing|lacks?|lacking|not have|not enough|requires?|without|needs?|no) (?:\\w+ ){0,4}(?:scopes?|permissions?|access|privileges|rights)
    access (?:is |was )?denied|permission (?:to ~ )?denied(?= to|\\W+[a-z])|not accessible by|not permitted to|scopes? ~ (?:insufficient|not granted)|not configured with ~ permissions`,
  ),
  rule(
    "CONTENT",
    "output that does not parse or fit its schema",
    `
    json ?decode|(?:invalid|malformed|not valid|bad|incomplete|truncated) (?:json|xml|yaml)|in json|end of json|json\\.parse|json pars\\w+|as json|expecting value
    (?:not|failed to|unable to) (?:be )?pars\\w+ ~ (?:${TEXT}|json|entities|arguments)|output parser|zod error|validation (?:errors?|failed)|no object generated
    (?:match|fit|fail|violat|conform|satisf)\\w* ~ schema|schema ~ (?:fail|violat|mismatch)\\w*|required property|invalid (?:form body|tool (?:input|arguments))|called with invalid`,
  ),
  rule(
    "CONTENT",
    "text that was wrong or could not be entered",
    `
    bmp|(?:failed|unable) to (?:type|paste)|paste failed|can not type text|malformed value|(?:unsupported|invalid) (?:characters?|image|media|aspect ratio|file type)|aspect ratio
    expected ~ to (?:contain|include|match)|(?:${TEXT}) (?:does|did) not (?:contain|match|include)|(?:text|content) mismatch|unicode (?:en|de)code`,
  ),
  rule(
    "TIMEOUT",
    "a used-up turn or step budget",
    `
    max(?:imum)?(?: number of)? (?:session )?(?:turns?|steps?|iterations?)|(?:turn|step|iteration|recursion|time) (?:limit|budget)|out of (?:turns|steps|time)`,
  ),
  rule(
    "UNKNOWN",
    "a refused or reset connection",
    `econnrefused|econnreset|connection (?:was )?(?:refused|reset)|socket hang up|epipe|broken pipe`,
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
    ${TIMED_OUT}|e(?:socket)?timedout|deadline|took (?:too long|longer than|more than)|(?:not|never) (?:finish|complete|respond|return|answer)\\w* (?:with)?in
    (?:exceeded|killed after|no (?:response|output|answer|activity) (?:for|after|within|in)|still running after) ~ \\d+ ?(?:ms|m|s|sec\\w*|min\\w*|hours?)|maximum execution time
    ${status("408|504|524")}`,
  ),
  rule("AUTH", "a status that denies access", `forbidden|${status("403")}`),
  rule("CONTENT", "a status that rejects the content", `unprocessable|${status("413|422")}`),
  rule("CONTENT", "a text assertion", `expected (?:sub)?string|assertion error ~ not (?:found )?in`),
  rule(
    "BROWSER",
    "a browser fault",
    `(?:${BROWSER}) ~ (?:crash\\w*|not (?:running|available|open)|connection|disconnect\\w*|closed)`,
  ),
];
