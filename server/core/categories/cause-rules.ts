import {
  BAD_CREDENTIAL,
  BROWSER,
  CREDENTIAL,
  ELEMENT,
  near,
  rule,
  TEXT,
  TIMED_OUT,
  TOO_MANY,
  type Rule,
} from "./rule-phrases";

/** One rule per kind of failure whose words name its cause. The first match wins. */
export const CAUSE_RULES: Rule[] = [
  rule(
    "UNKNOWN",
    "an invalid selector",
    `
    invalid selector|(?:not a|is no) valid (?:css )?(?:selector|xpath|target)|while parsing (?:css )?selector
    unknown engine|unrecognized expression|(?:malformed|illegal) (?:selector|xpath)`,
  ),
  rule(
    "BROWSER",
    "a missing or mismatched browser",
    `
    browser ?type\\.(?:launch|connect)\\w*|session not created|no such driver|playwright install|(?:missing|no|without(?: \\w+){1,2}) x ?server|not open display
    (?:${BROWSER})(?: (?:binary|executable|distribution|version|process|instance|service))?\\W{0,3}(?:\\w+ )?(?:(?:is|was|are|could|can) )?(?:not (?:be )?(?:found|installed|located|reachable)|missing|enoent)
    (?:(?:not|unable to|failed to) (?:find|locate|obtain)|no) (?:\\w+ ){0,3}(?:${BROWSER})(?! context)
    (?:${BROWSER}) ~ (?:only supports|needs to be in path|shared libraries)|executable does not exist|dependencies to run browsers
    service unexpectedly exited|dev ?tools active port|cypress (?:binary|executable|failed to start|verification)`,
  ),
  rule(
    "UNKNOWN",
    "a bug or a missing program",
    `
    reference error|name error|attribute error|import error|module not found|no module named|indentation error
    can not (?:read|set|destructure) propert\\w+|is not (?:a function|a constructor|iterable|callable|subscriptable)
    unexpected keyword argument|positional arguments?|command not found|can not find (?:module|package)
    (?:unknown|unrecognized|invalid|illegal) option|unbound (?:variable|local)|zero division|null pointer
    maximum (?:call stack|recursion)|nil pointer|error ts\\d+|syntax error near|invalid syntax|pathspec|remote ref|not a git repository|^curl: option
    missing script|(?:column|relation|table) ~ (?:does not exist|is missing)|no such (?:table|column)
    model not found|model(?: [^ ]+){1,4} (?:does not exist|not found)`,
  ),
  rule(
    "BROWSER",
    "a browser that did not start or connect",
    `
    (?:failed|unable|not|never|${TIMED_OUT}|error) ~ (?:launch|start|connect|attach|reach|spawn)\\w* (?:to |with )?(?:the |a )?(?:\\w+ )?(?:${BROWSER})
    (?:${BROWSER}) (?:\\w+ ){0,2}(?:failed to|did not|could not|not|never) (?:be )?(?:start|launch|connect|initiali[sz]|respond)\\w*
    (?:waiting for|wait for) (?:the )?(?:${BROWSER}|ws endpoint)|browser (?:start|launch) (?:event|failed|error|${TIMED_OUT})
    ${near("browser endpoint", "refused|econnrefused|failed|max retries|reset|hang up")}
    (?:${BROWSER})(?: server| process)? ~ (?:never|not|failed to) (?:open|expose|come up|came up|start|launch|become)\\w*(?! (?:the )?(?:page|url|file))
    web driver server|cdp (?:port|endpoint|url|session|connection)|debugging port
    no cdp|cdp client|extension connection|connection (?:to|with) (?:the )?(?:${BROWSER})|user data dir\\w* ~ in use|singleton ?lock|no usable sandbox`,
  ),
  rule(
    "BROWSER",
    "a browser that crashed or closed",
    `
    (?:target|page|tab|window|${BROWSER}|browser context)(?: (?:process|session|window|instance|connection))? (?:(?:has|have|was|is|been|had|got|just|already|unexpectedly) ){0,3}(?:crashed|closed?(?= error|d|$)|closed|disconnected|died|exited|killed|gone|terminated|quit|(?:received |with )?sig(?:segv|kill|abrt|trap))
    invalid session id|no such (?:session|window)|session deleted|not connected to dev ?tools|page crash
    browsing context has been discarded|protocol error ~ (?:closed|disconnected)|browser (?:is )?already (?:running|in use)|aw, snap
    (?:response|connection) ~ marionette`,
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
    quotas?(?! project)|resource (?:has been )?exhausted|payment required|usage ?cap\\w*|${near("credits?|balance|funds|(?<!\\d(?:ms|s|m) |time |second |minute )allowance", `${TOO_MANY}|no|more|empty|zero`)}
    (?:usage|daily|weekly|monthly|hourly|hour|spend\\w*|billing|plan|request|posting|publishing|update|session|key|tier|concurrency|invitation) (?:\\w+ )?(?:limits?|cap)
    (?:hit|reached|used up) your ~ limit|limit ~ resets?|limit how often|out of (?:\\w+ )?(?:messages|requests|usage)|\\d+ (?:posts|requests|messages|calls|tweets) (?:in|per|an?|every) (?:\\d+ )?(?:hours?|day|minutes?)|(?:limit|cap|maximum) ~ (?:for today|for the (?:day|week|month|hour)|per (?:day|hour|month))|(?:top up|add credits)`,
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
    (?:identical|same|this exact) (?:\\w+ ){0,4}(?:post|tweet|content|text|message|status)`,
  ),
  rule(
    "CONTENT",
    "a refusal by moderation",
    `
    moderation|content (?:management )?(?:polic(?:y|ies)|filter\\w*)|usage polic(?:y|ies)|safety (?:system|filters?|settings|reasons|ratings|polic\\w+|checks?|rules|guidelines)|filtered|violat\\w+ ~ (?:polic\\w+|terms|rules)
    (?:blocked|reason) ~ (?:safety|recitation)|prohibited content|flagged|community (?:standards|guidelines)|spam\\w*|guardrails?|model refused|refusal`,
  ),
  rule(
    "UI_CHANGE",
    "a locator that matched several elements or the wrong kind",
    `
    strict mode violation|resolved to \\d+ elements|(?:multiple|several|more than one|ambiguous|two|three) (?:matching )?(?:elements?|match(?:es)?)
    (?:element|node)(?: \\w+)? (?:is|was) (?:not|no|something other than) (?:an? |of type )\\W?\\w+|not a checkbox|unexpected tag name|iframe> was expected
    only (?:works|be called) on|can not be filled|requires a valid \\w+ element|non multiple file input|not find some options`,
  ),
  rule(
    "TIMING",
    "an element that was not ready",
    `
    stale element|not interactable|click intercepted|intercepts pointer events|not clickable|would receive the click|obscure[sd]
    (?:${ELEMENT}) ~ (?:not (?:yet |currently )?(?:visible|enabled|stable|editable|attached|displayed|ready|in view)|(?:is|was|still|being|currently|got|been|became) (?:hidden|disabled|covered|detached|animating|moving|read ?only|invisible|stale))
    resolved to hidden|outside of the viewport|move target out of bounds|invalid element state|detached (?:from|frame|shadow|element|input)|frame (?:was |got )?detached
    (?:until|for) element (?:is|to be) (?:not )?(?:visible|enabled|clickable)(?!,| and)|no longer attached|not handle the modal state|page updated while|scrolled into view`,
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
  rule("CONTENT", "text that was wrong or could not be entered", `can not type text|malformed value`),
  rule("UI_CHANGE", "a locator that matched nothing", `to have count`, `received: 0`),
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
    (?:${ELEMENT}) ~ (?:match(?:ed|es)? (?:no|nothing|0|zero)|not match any)|not (?:\\w+ ){1,2}any element|resolved to 0|(?:ref|uid) ~ not found ~ snapshot|tab \\d+ not found|(?:layout|ui|markup) (?:has |may have )?changed`,
  ),
  rule(
    "TIMING",
    "something still loading or processing",
    `
    (?:still|currently) (?:being )?(?:load|process|upload|pend|transcod|initiali[sz]|render|start|index|build|sav)\\w+(?! after)|still in progress|is loading|being (?:processed|transcoded|uploaded|prepared|encoded)
    not (?:yet )?ready|not yet (?:available|loaded|finished|processed|complete\\w*)|not (?:\\w+ ){1,3}yet|before (?!it (?:finished|completed))(?:[^ ]+ ){1,5}(?:ready|finished|loaded|completed)
    not (?:finished|done) (?:process|upload|load)ing|media (?:id )?is not available|spinner|race condition|warming up|too (?:early|soon)|(?:upload|processing) (?:\\w+ )?not (?:finished|complete|done)(?! (?:with)?in)`,
  ),
  rule(
    "CONTENT",
    "text that is too long or empty",
    `
    (?:${TEXT}|msg|entity|name) ~ too (?:long|large|big|short)|too long\\W*$|too many (?:characters|tokens|hashtags|images|mentions)
    (?:character|length|size) limit|(?:${TOO_MANY}|longer than|more|at most|maximum|fewer|limit) ~ (?:characters|chars|graphemes)|or fewer in length|bit shorter|max(?:imum)? (?:allowed )?length
    (?:${TEXT})s? (?:\\w+ ){0,2}(?:is|was|be|are|came back|stayed|remained) (?:still )?(?:empty|blank)|(?:empty|blank) (?:${TEXT})(?! from server)|must be non ?empty|no text|(?:text|content) empty|model (?:returned|gave|produced) no\\w*`,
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
    signature ~ not match|(?:your|user|login) session (?:has )?timed out|enter (?:your|the|a) password`,
  ),
  rule(
    "AUTH",
    "a denied scope or permission",
    `
    (?:insufficient|missing|lacks?|lacking|not have|not (?:been )?granted|not enough|requires?|without|needs?|no) (?:\\w+ ){0,4}(?:scopes?|permissions?|access|privileges|rights)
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
    bmp|(?:failed|unable) to (?:type|paste)|paste failed|(?:unsupported|invalid) (?:characters?|image|media|aspect ratio|file type)|aspect ratio
    expected ~ to (?:contain|include|match)|(?:${TEXT}) (?:does|did) not (?:contain|match|include)|(?:text|content) mismatch|unicode (?:en|de)code`,
  ),
  rule(
    "TIMEOUT",
    "a used-up turn or step budget",
    `
    max(?:imum)?(?: number of)? (?:session )?(?:turns?|steps?|iterations?)|(?:turn|step|iteration|recursion|time) (?:limit|budget)|out of (?:turns|steps|time)|(?:all|allowed|used up|too many) (?:\\w+ ){0,3}(?:turns|steps|iterations)(?! (?:passed|done|completed|succeeded))`,
  ),
  rule(
    "UNKNOWN",
    "a refused or reset connection",
    `econnrefused|econnreset|connection (?:was )?(?:refused|reset)|socket hang up|epipe|broken pipe`,
  ),
];
