import { MusterError } from "@/server/core/errors";
import { PLACEHOLDER } from "./placeholders";

/** The environment variable that holds a placeholder's value, or null when the name is the shell's own. */
export type VariableFor = (name: string, inArithmetic: boolean) => string | null;

type Quoting = "bare" | "double" | "arithmetic";

interface HereDocument {
  /** Where its delimiter is in the output. */
  slot: number;
  delimiter: string;
  quoted: boolean;
  stripsTabs: boolean;
}

const MAX_NESTING = 100;
const PLACEHOLDER_HERE = new RegExp(PLACEHOLDER.source, "uy");
const HERE_DOCUMENT = /(<<-?[ \t]*)((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"`\\])+)/y;
const INNER_SHELL = /(?:^|[\s/;&|(])(?:(?:ba|da|z|k)?sh(?: +-\w+(?: pipefail)?)* +-\w*c|eval) +$/;

/**
 * Turns placeholders into references to environment variables, each quoted to suit its position.
 * No value enters the command's text, so even a misjudged position cannot make the shell run one.
 */
export function referToVariables(command: string, variableFor: VariableFor): string {
  return new Rewriter(command, variableFor).rewrite("bare");
}

class Rewriter {
  private at = 0;
  private depth = 0;
  private readonly output: string[] = [];
  private readonly pending: HereDocument[] = [];

  constructor(
    private readonly source: string,
    private readonly variableFor: VariableFor,
  ) {}

  rewrite(quoting: Quoting): string {
    this.scan(quoting, null);
    return this.output.join("");
  }

  private scan(quoting: Quoting, closer: string | null): void {
    let openCases = 0;
    while (this.at < this.source.length) {
      // A pattern of a `case` ends in a parenthesis that closes nothing.
      if (this.source[this.at] === closer && (closer !== ")" || openCases === 0)) return this.copy(1);
      if (quoting === "bare" && this.atWordStart()) {
        if (this.peek(/case\s+\S+\s+in\s/y)) openCases++;
        else if (openCases > 0 && this.peek(/esac\b/y)) openCases--;
      }
      if (!this.expansion(quoting) && !(quoting === "bare" && this.syntax())) this.copy(1);
    }
  }

  /** What is special inside double quotes too. */
  private expansion(quoting: Quoting): boolean {
    const placeholder = this.peek(PLACEHOLDER_HERE);
    const variable = placeholder && this.variableFor(placeholder[1] ?? "", quoting === "arithmetic");
    if (placeholder && variable)
      this.put(placeholder[0].length, quoting === "bare" ? `"\${${variable}}"` : `\${${variable}}`);
    else if (this.sees("\\")) this.copy(2);
    else if (this.sees("$((")) this.enter(2, "arithmetic", ")");
    else if (this.sees("$(")) this.enter(2, "bare", ")");
    else if (this.sees("`")) this.enter(1, "bare", "`");
    else if (quoting === "arithmetic" && this.sees("(")) this.enter(1, "arithmetic", ")");
    else return false;
    return true;
  }

  /** What is special only outside quotes. */
  private syntax(): boolean {
    if (this.sees("'")) this.singleQuoted(/(')([^']*)'?/y);
    else if (this.sees("$'")) this.singleQuoted(/(\$')((?:\\.|[^\\'])*)'?/sy);
    else if (this.sees('"')) this.doubleQuoted();
    else if (this.sees("((")) this.enter(1, "arithmetic", ")");
    else if (this.sees("(")) this.enter(1, "bare", ")");
    else if (this.sees("#") && this.atWordStart()) this.copy(this.peek(/[^\n]*/y)?.[0].length ?? 1);
    else if (this.sees("<<<")) this.copy(3);
    else if (this.sees("<<")) this.openHereDocument();
    else if (this.sees("\n")) this.readHereDocuments();
    else return false;
    return true;
  }

  private singleQuoted(pattern: RegExp): void {
    const [whole = "'", opener = "'", text = ""] = this.peek(pattern) ?? [];
    const inner =
      opener === "'" && this.startsInnerShell()
        ? referToVariables(text, this.variableFor).replaceAll("'", "'\\''")
        : this.substitute(text, (variable) => `'"\${${variable}}"${opener}`);
    this.put(whole.length, opener + inner + whole.slice(opener.length + text.length));
  }

  /** The script of `sh -c "…"` is parsed twice, so only the inner shell may expand the reference. */
  private doubleQuoted(): void {
    const script = this.startsInnerShell()
      ? this.peek(/"((?:\\["\\$`]|\\(?!["\\$`])|\$(?!\()|[^"\\$`])*)"/y)
      : null;
    if (!script) return this.enter(1, "double", '"');
    // NUL, which no command holds, marks the outer shell's own dollar signs.
    const inner = (script[1] ?? "").replace(
      /\\(["\\$`])|\$(\{[^{}]*\})?/g,
      (found, escaped?: string, braces?: string) => {
        const isOurs = braces && this.variableFor(braces.slice(1, -1), false);
        return escaped ?? (isOurs ? found : `\0${found.slice(1)}`);
      },
    );
    const rewritten = referToVariables(inner, this.variableFor).replace(/["\\$`]/g, "\\$&");
    this.put(script[0].length, `"${rewritten.replaceAll("\0", "$")}"`);
  }

  private openHereDocument(): void {
    const [, operator, word] = this.peek(HERE_DOCUMENT) ?? [];
    if (!operator || !word) return this.copy(2);
    this.copy(operator.length);
    const delimiter = word.replace(/['"\\]/g, "");
    this.pending.push({
      slot: this.output.length,
      delimiter,
      quoted: delimiter !== word,
      stripsTabs: operator.includes("-"),
    });
    this.copy(word.length);
  }

  private readHereDocuments(): void {
    this.copy(1);
    for (const { slot, delimiter, quoted, stripsTabs } of this.pending.splice(0)) {
      const lines = this.source.slice(this.at).split(/(?<=\n)/);
      const found = lines.findIndex(
        (line) => (stripsTabs ? line.replace(/^\t+/, "") : line).replace(/\n$/, "") === delimiter,
      );
      const body = lines.slice(0, found < 0 ? undefined : found).join("");
      const closing = lines[found] ?? "";
      if (!quoted) {
        this.put(body.length, new Rewriter(body, this.variableFor).rewrite("double"));
        this.copy(closing.length);
      } else if (this.substitute(body, () => "") === body) {
        this.copy(body.length + closing.length);
      } else {
        // A quoted document expands nothing, so it becomes an unquoted one with the rest escaped.
        const marked = this.substitute(body, (variable) => `\0{${variable}}`);
        const escaped = marked.replace(/[\\$`]/g, "\\$&").replace(/\0(?=\{MUSTER_)/g, "$");
        this.output[slot] = "MUSTER_END_OF_TEXT";
        this.put(body.length + closing.length, `${escaped}MUSTER_END_OF_TEXT\n`);
      }
    }
  }

  private substitute(text: string, refer: (variable: string) => string): string {
    return text.replace(PLACEHOLDER, (placeholder, name: string) => {
      const variable = this.variableFor(name, false);
      return variable ? refer(variable) : placeholder;
    });
  }

  private startsInnerShell(): boolean {
    return INNER_SHELL.test(this.source.slice(Math.max(0, this.at - 60), this.at));
  }

  private atWordStart(): boolean {
    return /[\s;&|(]/.test(this.source[this.at - 1] ?? " ");
  }

  private sees(text: string): boolean {
    return this.source.startsWith(text, this.at);
  }

  private peek(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.at;
    return sticky.exec(this.source);
  }

  private enter(openerLength: number, quoting: Quoting, closer: string): void {
    if (++this.depth > MAX_NESTING) {
      throw new MusterError(
        "invalid-workflow",
        `A command nests over ${MAX_NESTING} quotes or parentheses. Move it to a script.`,
      );
    }
    this.copy(openerLength);
    this.scan(quoting, closer);
    this.depth--;
  }

  private copy(length: number): void {
    this.put(length, this.source.slice(this.at, this.at + length));
  }

  private put(consumed: number, text: string): void {
    this.output.push(text);
    this.at += consumed;
  }
}
