import { stringify } from "csv-stringify/sync";

/** A spreadsheet takes text that starts like a formula for one. A negative number must stay a number. */
export function toCsv(rows: (string | number | null)[][]): string {
  const string = (text: string): string => (/^(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) ? `'${text}` : text);
  return stringify(rows, { cast: { string }, quoted_match: /[;\t\r]/ });
}
