/** The last resort, for wordings that no rule foresaw: which category's vocabulary a message uses most. */
import type { Category } from "./category";
import { BROWSER, ELEMENT, phrases, TEXT } from "./rule-phrases";

interface Vocabulary {
  category: Category;
  /** Enough by themselves. */
  telling: RegExp;
  /** What such a failure is about, and what is wrong with it. These count only together. */
  subject: RegExp;
  complaint: RegExp;
}

const CONTROL = `${ELEMENT}|links?|tabs?|menus?|menu item|options?|fields?|box|icons?|toggle|form|panel|sidebar|toolbar|controls?|labels?|uid|ref|match`;
const DURATION = String.raw`\d+(?:\.\d+)? ?(?:ms|s|m|h|sec\w*|min\w*|hours?)|\d+h\d+m\w*|\d+m\d+s|(?:a|an|one|two|three|five|ten|thirty|sixty) (?:full |whole )?(?:seconds?|minutes?|hours?)`;

function vocabulary(category: Category, telling: string, subject: string, complaint: string): Vocabulary {
  return { category, telling: phrases(telling), subject: phrases(subject), complaint: phrases(complaint) };
}

const VOCABULARIES = [
  vocabulary(
    "AUTH",
    `sso|saml|csrf|xsrf|otp|passkey|authenticator|robot|human verification|consent required|eneedauth|need auth|explicit deny|(?:unusual|suspicious) (?:activity|log ?in|sign in)|anonymous|as a guest|password (?:prompt|screen|page)`,
    `accounts?|users?|admin\\w*|roles?|members?|owners?|identity|tokens?|keys?|passwords?|sessions?|cookies?|code|apps?|bot|privileges?|permissions?|access|you|logged`,
    `not (?:be )?(?:allowed|entitled|permitted|granted|verified|recogni[sz]ed|a member|an admin)|(?:needs?|needed|must|have|has|requires? you) to (?:be an?|approve|authori[sz]e|verify|confirm)|must (?:approve|authori[sz]e|verify|be an?)|only (?:admin|owner|member)\\w*|denie[sd]|revoked|expired|rotated|locked|texted|sms|phone|approv\\w+|verif(?:y|ication)|re ?connect|unlinked`,
  ),
  vocabulary(
    "RATE_LIMIT",
    `tpm|rpm|qps|rps|slow ?mode|throughput|payment method|upgrade (?:your|to a)|(?:heavy|peak|unusual) (?:load|traffic|demand)|how (?:often|frequently)|load shedding|trial (?:has )?(?:ended|expired)|a lot (?:recently|lately)`,
    `budget|cost|spend\\w*|plan|tier|subscription|month\\w*|today|daily|concurren\\w+|requests|calls|posts|messages|searches|seats|tokens|traffic|capacity|units`,
    `exceed\\w*|reached|consumed|used (?:up|all)|(?:none|nothing|0|no \\w+) (?:left|remaining)|maxed|capped|saturated|resets?|renews?|until (?:tomorrow|midnight|next)|come back|every (?:${DURATION})|in a short`,
  ),
  vocabulary(
    "TIMEOUT",
    `watchdog|heartbeat|wall ?(?:clock|time)|never finished|exit (?:status|code) 124|(?:cap|limit|maximum|budget) of \\d+ (?:tool calls|steps|turns|actions|rounds)|ran out of (?:time|actions)|(?:run|job|execution|max\\w*) (?:duration|time)`,
    DURATION,
    `kill\\w*|abort\\w*|cancel\\w*|gave up|giving up|exceed\\w*|elapsed|stopped|terminated|halted|waited|hung|hang\\w*|stall\\w*|stuck|expired|allowed|allott\\w+|without|nothing|never|no (?:progress|result|reply|answer)|cut off`,
  ),
  vocabulary(
    "UI_CHANGE",
    `redesign\\w*|new (?:layout|design|interface)|(?:layout|design|interface|page structure|dom) ~ (?:changed|different)|locator returned (?:null|none|undefined)|exactly one match`,
    CONTROL,
    `not (?:see|find|spot|locate|identify|there|present|on the page|found|exist\\w*)|no longer|any ?more|anywhere|nowhere|there (?:is|was|are|were) no|no such|no sign of|removed|gone|absent|missing|renamed|relabell?ed|replaced|moved|disappeared|now (?:says|called|labell?ed)|ambiguous|several|multiple|which one|no match\\w*`,
  ),
  vocabulary(
    "TIMING",
    `gr[ae]yed out|skeleton|re ?render\\w*|hydrat\\w+|(?:page|view|tab) (?:reloaded|refreshed|redirected) ~ (?:middle|while|during|mid\\w*)|check back|in a moment|provisioning|(?:is|are|was|were) being \\w+ed|off ?screen|zero size|eventual\\w* consisten\\w+|propagat\\w+|lazy load\\w*`,
    `${CONTROL}|click\\w*|page|video|image|upload|attachment|media|resource|job|state|status|feed|list`,
    `on top of|in (?:the way|front of)|behind|blocking|blocked by|banner|pop ?up|toast|inactive|unclickable|not (?:clickable|active|loaded|rendered|settled)|yet|pending|queued|loading|processing|scroll\\w*|slid\\w+|fad\\w+|shift\\w+|jump\\w+|transition\\w*|lost focus|(?:a moment|seconds?) later|while (?:i was )?(?:typing|clicking)`,
  ),
  vocabulary(
    "CONTENT",
    `
    i can not (?:help|assist|comply)|(?:banned|blocked|forbidden|offensive) (?:words?|terms?|phrases?|language)|profan\\w+|hate speech|plagiar\\w+|typo|misspel\\w+|hallucinat\\w+|placeholder text|lorem ipsum|garbled|wrong language
    must be (?:one of|at (?:least|most)|between|unique|a valid|shorter|longer)|enter a valid|required field|field is required|expected ~ but (?:got|received|found|was)|(?:scanner|parser?) error|lines? differs?|\\d+ (?:characters|chars|words)`,
    `${TEXT}|summary|article|report|translation|subject|slug|hashtags?|headline|json|yaml|csv|markdown|date|format`,
    `(?<!went )wrong|invalid|incorrect|malformed|rejected|refused|declined|differs?|mismatch\\w*|not match\\w*|lacks?|omit\\w*|left out|incomplete|instead of|was required|unsupported|not (?:accepted|valid|follow\\w*)|inappropriate|taken`,
  ),
  vocabulary(
    "BROWSER",
    `xvfb|no sandbox|running as root without|gpu process|zygote|no open (?:pages|tabs)|headed|x11|web ?socket ~ (?:not open|closed)|(?:extension|bridge) connection`,
    `${BROWSER}|playwright|puppeteer|selenium|driver|headless`,
    `vanish\\w*|lost|incompatible|mismatch\\w*|outdated|too old|unsupported|froze\\w*|frozen|sig(?:segv|kill|abrt|trap)|segfault|destroyed|shut down|stopped|unavailable|unreachable|broken|corrupt\\w*|not (?:open|launch|start|download\\w*)|download failed|dead`,
  ),
  // A program's own faults use many of the same words.
  vocabulary(
    "UNKNOWN",
    `panic\\w*|segmentation fault|(?:index|value|os|integrity|operational|programming) error|exit code \\d+$|deadlock|dependency|merge|git|(?:divide|division) by zero|sql\\w*|migration|compil\\w+|(?:http|status|error|returned) (?:500|502|404)`,
    `files?|director(?:y|ies)|folder|modules?|packages?|tables?|columns?|relation|database|function|variable|config\\w*|branch|repository|host|network|disk`,
    `not (?:exist|found|defined)|missing|undefined|corrupt\\w*|unreachable|conflict\\w*|no such`,
  ),
];

/** Null when no category stands out. */
export function guessCategory(words: string): Category | null {
  const scored = VOCABULARIES.map(({ category, telling, subject, complaint }) => ({
    category,
    score: 3 * Number(telling.test(words)) + 2 * Number(subject.test(words) && complaint.test(words)),
  })).sort((a, b) => b.score - a.score);
  const [best, next] = scored;
  return best && next && best.score > next.score ? best.category : null;
}
