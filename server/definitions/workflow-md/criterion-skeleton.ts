/** Quoted text, a code span or a /regex/. Each is set aside as ‹n›, so that its words are never read as grammar. */
const OPERAND =
  /(?<![\p{L}\p{N}])(?:"(?:\\.|[^"\\]|"(?=[^\s,.;)/]))*"|[“”][^”]*”|„[^“”]*[“”]|'.*?'|‘.*?’|``.+?``|`[^`]+`|\/.+?\/[gimsu]*(?=\.?$| (?:and|or) [/"`]| \())(?![\p{L}\p{N}])/giu;

/** Other ways to say what the grammar knows. */
const REWORDINGS: [RegExp, string][] = [
  [/^(?:the )?(?:command|script|run) succeeds\.?$/i, "exit code 0"],
  [/^(?:the )?(output|response) is json\.?$/i, "$1 is valid json"],
  [/^no +(‹\d+›) +in (?:the )?(\w+)\.?$/i, "$2 does not contain $1"],
  [/^ *(‹\d+›) +(does not |must not |never )?appears? in (?:the )?(\w+)\.?$/i, "$3 $2 contain $1"],
  // A remark in parentheses, unless it could change the meaning.
  [
    /(?<=›) +\((?![^)]*\b(?:or|and|not?|never|unless|except|if|when|but|only|also|case|regex|exact\w*|once|twice|times|optional|first|last|line|stderr|stdout)\b)(?:the|an?|from|i\.e\.|see) [a-z ]*\)\.?$/i,
    "",
  ],
];

/** A criterion with each of its texts and patterns replaced by ‹n›, its index in `operands`. */
export function toSkeleton(text: string): { skeleton: string; operands: string[] } {
  const operands: string[] = [];
  const setAside = (operand: string): string => ` ‹${operands.push(operand) - 1}› `;
  const skeleton = text
    .replace(/^(response|json) status (?=(?:is|equals) (?:not )?["“'`][a-z])/i, "$1 status field ")
    .replace(OPERAND, setAside)
    .replace(/(?<=\bcontains?:? )\*\*([^*‹]+)\*\*/i, (_, bold: string) => setAside(`"${bold}"`))
    // After a colon, the rest of the line is the text.
    .replace(/(?<=\b(?:contains|pattern|regex): )(?!(?:no|not|an?|the) )[^\s‹][^‹]*$/i, setAside)
    // One unquoted word is text too, unless it describes the text.
    .replace(
      /(?<=\b(?:contains?|match(?:es|ing)?):? )(?!(?:urls?|links?|json|\w*thing|errors|text|output|pattern)\.?$)[^\s‹]*[^\s‹.](?=\.?$)/i,
      setAside,
    )
    .replace(
      /(?<=\bfield +(?:\S+ +)?(?:is|equals|be):? (?:not )?)(?!(?:non-?)?empty|present|missing|absent|set\b|blank|valid|defined|correct)[\w.-]*\w(?=\.?$)/i,
      setAside,
    );
  return {
    skeleton: REWORDINGS.reduce((sentence, [said, meant]) => sentence.replace(said, meant), skeleton),
    operands,
  };
}
