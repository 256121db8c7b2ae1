import querystring from "node:querystring";
import type { Json } from "@/server/core/json";
import { isMusterSetting } from "./command-variables";
import type { Variables } from "./environment";

export interface NamedSecret {
  name: string;
  value: string;
}

export const MASK_START = "[masked ";

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|_PASS|_PAT)(_?\d+|_FALLBACK|_BASE)?$/i;
const MIN_LENGTH = 8;
/** A word such as the password "postgres", a number or a path would be masked all over a project's own text. */
const ORDINARY =
  /^(?:[A-Za-z][a-z]{0,14}|\d{1,15}|(?:~|\.\.?)?\/[\w.-]+\/\S*\.\w{1,5}|\/(?:home|Users|root|etc|run|var|tmp)\/\S*)$/;

/** The values of variables that are named as secrets, and the passwords in addresses. */
export function secretsAmong(variables: Variables): NamedSecret[] {
  return Object.entries(variables).flatMap(([name, given]) => {
    const value = given?.trim() ?? "";
    const password = URL.parse(value)?.password;
    if (password) {
      // A program that reads the address prints its password decoded.
      const secrets = [password, querystring.unescape(password), ...(isMusterSetting(name) ? [value] : [])];
      return secrets.map((value) => ({ name, value }));
    }
    return SECRET_NAME.test(name) ? [{ name, value }] : [];
  });
}

/** Replaces known secrets, and nothing that merely looks like one, since agents go on to work with the text. */
export class SecretMask {
  /** Each spelling of a secret with its mask, the longest first. */
  private readonly masks: [string, string][];

  constructor(secrets: NamedSecret[]) {
    const masks = secrets
      .filter(({ value }) => value.length >= MIN_LENGTH && !ORDINARY.test(value))
      .flatMap(({ name, value }) =>
        spellingsOf(value).map((text): [string, string] => [text, `${MASK_START}${name}]`]),
      );
    this.masks = [...new Map(masks)].sort(([first], [second]) => second.length - first.length);
  }

  text(text: string): string {
    return this.masks.reduce((masked, [secret, mask]) => masked.replaceAll(secret, () => mask), text);
  }

  /** Puts the secrets back, for a check whose result is only yes or no. */
  restore(masked: string): string {
    // A secret's own spelling is its shortest.
    return this.masks.reduceRight((text, [secret, mask]) => text.replaceAll(mask, () => secret), masked);
  }

  /** A copy of plain data, with every text in it masked. */
  data<Data extends object>(data: Data): Data {
    const maskTexts = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? this.text(value) : value;
    return JSON.parse(JSON.stringify(data, maskTexts)) as Data;
  }

  /** The first of these masks that occurs anywhere in a value. */
  findMaskIn(value: Json): string | undefined {
    if (this.masks.length === 0) return undefined;
    const json = JSON.stringify(value);
    return this.masks.find(([, mask]) => json.includes(mask))?.[1];
  }
}

function spellingsOf(secret: string): string[] {
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())];
}
