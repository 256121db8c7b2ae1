/** What secrets look like. Each pattern takes linear time, since anyone with a link can make it run. */

export const MASK = "[secret]";

/** Where a word starts, also just after an escape such as \n in JSON text. */
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))`;

const KEY_SHAPES = [
  String.raw`(?:sk|[pr]k_(?:live|test)|gsk|xai|pplx|whsec|signkey)[-_][\w-]{8,}`,
  String.raw`(?:gh[pousr]|github_pat|hf|npm|r8|dop_v1|shpat|sbp|lin_api|muster)_\w{16,}`,
  String.raw`(?:glpat|pypi|xox[a-z]|xapp|GOCSPX)-[\w-]{10,}`,
  String.raw`(?:AKIA|ASIA)[A-Z0-9]{12,}`,
  String.raw`AIza[\w-]{16,}`,
  String.raw`(?:ya29|SG)\.[\w.-]{20,}`,
  String.raw`eyJ[\w.-]{30,}`,
];

const KEY = new RegExp(`${WORD_START}(?:${KEY_SHAPES.join("|")})`, "g");
const PRIVATE_KEY =
  /-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END[A-Z0-9 ]{0,50}-----|$)/g;
/** Up to the last @, which a password can hold too. */
const URL_PASSWORD = /(:\\?\/\\?\/[^\s:/@"]{0,200}:)[^\s/"]{1,500}@/g;
const WEBHOOK = /(hooks\.slack\.com\/\w{1,20}\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g;
const CREDENTIALS = /\b(Bearer|Basic|Token) +(?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{8,}/g;
const COOKIES = /\b(cookie: *)[^\n"]+/gi;

const SECRET_NAME =
  /(?:secret|passw(?:or)?d|passphrase|credentials?|token|(?:api|access|private|secret|license)_?key|_key|(?:^|_)(?:pass|pwd|auth|authorization|dsn|sig|signature))(?:_[a-z\d]+){0,2}$/;

/** `NAME=`, `name: `, `"name": ` or `--name `. */
const NAMED =
  /(?<![\w.-])(?:([\w.-]{1,100})(?:\\?["'`]|\*\*)?[ \t]{0,8}(=>|:=|[=:])(?:\*\*)?[ \t]{0,8}|(--[\w-]{1,50})[ \t]{1,8})/g;
const VALUE = /\\?"[^"\n]{1,2000}"|'[^'\n]{1,2000}'|`[^`\n]{1,2000}`|(?:(?:Bearer|Basic) +)?[^\s&]+/y;
const PLAIN_VALUE = /^\W*(?:true|false|null|none|undefined|string|number|\[secret\])?\W*$/i;

const LONG_WORD = /[A-Za-z0-9+_-]{32,}={0,2}/g;
const COMMIT = /^[0-9a-f]{40}$/;

/** As in `API_KEY`, `dbPassword` or `x-auth-token`, but not `max_tokens` or `author`. */
export function isSecretName(name: string): boolean {
  const words = name.slice(-100).replace(/([a-z])([A-Z])/g, "$1_$2");
  return name === "KEY" || SECRET_NAME.test(words.toLowerCase().replace(/[^a-z\d]+/g, "_"));
}

export function maskSecretShapes(text: string): string {
  const shapeless = text
    .replace(PRIVATE_KEY, MASK)
    .replace(URL_PASSWORD, `$1${MASK}@`)
    .replace(WEBHOOK, `$1${MASK}`)
    .replace(COOKIES, `$1${MASK}`)
    .replace(CREDENTIALS, `$1 ${MASK}`)
    .replace(KEY, MASK)
    .replace(LONG_WORD, (word) => (looksRandom(word) ? MASK : word));
  let [masked, from] = ["", 0];
  for (const { start, end } of findNamedSecrets(shapeless)) {
    masked += shapeless.slice(from, start) + MASK;
    from = end;
  }
  return masked + shapeless.slice(from);
}

/** Where the values of secret names lie, without their quotes. */
export function* findNamedSecrets(text: string): Generator<{ start: number; end: number }> {
  let lastEnd = 0;
  for (const { 0: lead, 1: name, 3: flag, index } of text.matchAll(NAMED)) {
    // In JSON text, the \n before a name runs into it.
    const label = (name ?? flag ?? "").slice(text[index - 1] === "\\" ? 1 : 0);
    if (index < lastEnd || !isSecretName(label)) continue;
    const start = (VALUE.lastIndex = index + lead.length);
    const value = VALUE.exec(text)?.[0] ?? "";
    lastEnd = start + value.length;
    if (value.length < 40 && PLAIN_VALUE.test(value)) continue;
    const quote = /^\\?["'`]/.exec(value)?.[0] ?? "";
    const quoteLength = value.endsWith(quote) ? quote.length : 0;
    yield { start: start + quoteLength, end: lastEnd - quoteLength };
  }
}

/** Long hexadecimal that is no commit, or letters and digits that change kind too often to be words. */
function looksRandom(word: string): boolean {
  if (/^[0-9a-f]+$/i.test(word)) return !COMMIT.test(word) && /\d/.test(word);
  const stretches = word.match(/[A-Z][a-z]+|[a-z]+|[A-Z]+|\d+/g) ?? [];
  return /[a-z]/.test(word) && /[A-Z]/.test(word) && /\d/.test(word) && stretches.length > word.length / 3;
}
