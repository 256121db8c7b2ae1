import fc from "fast-check";
import { expect, it } from "vitest";
import { excerptOfJson, excerptOfText } from "@/server/runs/excerpt";
import { Masker } from "@/server/shares/mask";

const KNOWN = 'open "sesame"/now';
const mask = new Masker({ secrets: [KNOWN, "none"], roots: ["/srv/my shop"], folders: ["/Users/A B"] });
const FILLER = "a1B2c3D4e5".repeat(2);
const PREFIXES = [
  "sk-ant-api03-",
  "sk_live_",
  "ghp_",
  "github_pat_",
  "glpat-",
  "xoxb-",
  "AIza",
  "hf_",
  "npm_",
];
const KEYS = [
  ...PREFIXES.map((prefix) => prefix + FILLER),
  `AKIA${"A1".repeat(8)}`,
  `eyJ${FILLER}.${FILLER}`,
];
const pem = (edge: string) => `-----${edge} RSA PRIVATE KEY-----`;

it.each([
  ...[...KEYS, FILLER + FILLER, "0a".repeat(16), KNOWN, encodeURIComponent(KNOWN)].map((key) => [
    `use ${key} here`,
    "use [secret] here",
  ]),
  ["export API_KEY=hunter2 && go", "export API_KEY=[secret] && go"],
  ["KEY=hunter2", "KEY=[secret]"],
  ["AWS_SECRET_ACCESS_KEY = 'two words'", "AWS_SECRET_ACCESS_KEY = '[secret]'"],
  ['{"dbPassword": "a b", "user": "x"}', '{"dbPassword": "[secret]", "user": "x"}'],
  [String.raw`"x\nTOKEN=\"abc\" y"`, String.raw`"x\nTOKEN=\"[secret]\" y"`],
  ["- **Password:** hunter2", "- **Password:** [secret]"],
  ["Note: token: abc", "Note: token: [secret]"],
  ["login --password hunter2 --user x", "login --password [secret] --user x"],
  ["https://a.test/?q=1&access_token=abc&r=2", "https://a.test/?q=1&access_token=[secret]&r=2"],
  ["Authorization: Bearer abc123def456", "Authorization: [secret]"],
  ["Cookie: a=1; b=2\nnext", "Cookie: [secret]\nnext"],
  ["postgres://app:p@ss@db.test/app", "postgres://app:[secret]@db.test/app"],
  [`${pem("BEGIN")}\nabc\n${pem("END")} after`, "[secret] after"],
  [`before ${pem("BEGIN")}\nabc`, "before [secret]"],
  ['label open "sesa…', "label [secret]"],
  ["at /srv/my shop/src/a.ts:12", "at ./src/a.ts:12"],
  ["in /Users/A B/notes/todo.md", "in [path]/todo.md"],
  ["(/home/some.one) and cwd:/var/lib/x", "([path]) and cwd:[path]"],
  ["file:///home/someone/a.js", "file://[path]/a.js"],
  ["/odd/place/a.ts", "[path]/a.ts"],
  [String.raw`C:\Users\nora\app\a.ts and \\host\share\x`, "[path]/a.ts and [path]"],
  [String.raw`"see\n/home/someone/x\nnext"`, String.raw`"see\n[path]\nnext"`],
])("masks %s", (text, masked) => {
  expect(mask.text(text)).toBe(masked);
});

it.each([
  "max_tokens: 100, author: someone, key: value, passed: 3, none of it",
  "password: string, token = null",
  "GET /api/users/:id and https://example.test/home/page.html",
  "src/app/home/page.tsx, ./etc/a.ts, </div> and 3/4",
  `commit ${"0a".repeat(20)} of task-management-dashboard`,
  "useAuthenticatedSessionProviderV2Context and 123e4567-e89b-12d3-a456-426614174000",
  "Basic understanding of a Bearer token",
])("leaves %s alone", (text) => {
  expect(mask.text(text)).toBe(text);
});

it("masks a value by its name, and the names too", () => {
  const value = { credentials: { pin: 1234, ok: true }, [KEYS[0]]: 1, list: [`a ${KEYS[1]}`], tokens: 5 };
  expect(mask.excerpt({ value, fullLength: null }).value).toEqual({
    credentials: { pin: "[secret]", ok: true },
    "[secret]": 1,
    list: ["a [secret]"],
    tokens: 5,
  });
});

it("leaves no part of a key, wherever it stands and wherever the text is cut", () => {
  const edge = fc.constantFrom(" ", "\n", "\t", '"', "=", "(", "`", ": ");
  const parts = [fc.string(), edge, fc.constantFrom(...KEYS), edge, fc.string()] as const;
  fc.assert(
    fc.property(fc.tuple(...parts), fc.integer({ min: 5, max: 90 }), (pieces, limit) => {
      const text = pieces.join("");
      for (const excerpt of [excerptOfText(text, limit), excerptOfJson(JSON.stringify([text]), limit)])
        expect(JSON.stringify(mask.excerpt(excerpt))).not.toMatch(/a1B2|A1A1/);
    }),
    { seed: 6, numRuns: 500 },
  );
});
