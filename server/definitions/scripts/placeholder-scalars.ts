import type { JsonSchema } from "@/server/core/json";
import { DAY_MS } from "@/server/core/time";
import { samplePattern } from "./pattern-sample";
import { asNumber, typesOf } from "@/server/core/json-schema";

const MAX_TEXT_LENGTH = 20_000;

const instant = (serial: number): string =>
  new Date(Date.UTC(2000, 0, 1) + (serial % 2e6) * DAY_MS).toISOString();
const link = (serial: number): string => `https://placeholder-${serial}.example.com/`;

const FORMATS = new Map<unknown, (serial: number) => string>([
  ["date-time", instant],
  ["date", (serial) => instant(serial).slice(0, 10)],
  ["time", () => "00:00:00Z"],
  ["duration", (serial) => `P${serial}D`],
  ["email", (serial) => `placeholder-${serial}@example.com`],
  ["hostname", (serial) => `placeholder-${serial}.example.com`],
  ["ipv4", (serial) => `192.0.2.${serial % 256}`],
  ["ipv6", (serial) => `2001:db8::${(serial % 65_536).toString(16)}`],
  ["uri", link],
  ["url", link],
  ["uri-reference", link],
  ["uuid", (serial) => `00000000-0000-4000-8000-${String(serial).padStart(12, "0")}`],
  ["json-pointer", (serial) => `/placeholder/${serial}`],
  ["byte", (serial) => btoa(`placeholder ${serial}`)],
]);

/** The `index`-th string of the `ordinal`-th answer. Plain text has no spaces, so that it passes for a path or an id. */
export function placeholderText(schema: JsonSchema, name: string, ordinal: number, index: number): string {
  const serial = ordinal * 100 + index;
  const format = FORMATS.get(schema.format);
  if (format) return format(serial);
  const least = Math.min(asNumber(schema.minLength) ?? 0, MAX_TEXT_LENGTH);
  const most = asNumber(schema.maxLength) ?? Infinity;
  if (typeof schema.pattern === "string") {
    const varied = samplePattern(schema.pattern, serial);
    const variant = varied.length > most ? 0 : serial;
    const text = samplePattern(schema.pattern, variant);
    if (text.length >= least) return text;
    const stretched = samplePattern(schema.pattern, 0, least - samplePattern(schema.pattern, 0).length);
    return stretched.padEnd(least, "x");
  }
  const text = `placeholder-${name.replace(/\W/g, "")}-${ordinal}-${index}`.padEnd(least, "x");
  // The end is what makes it distinct.
  return text.slice(Math.max(0, text.length - most));
}

/** 1, or the nearest number that fits. */
export function placeholderNumber(schema: JsonSchema, variant: number): number {
  const [above, below] = [
    asNumber(schema.exclusiveMinimum) ?? -Infinity,
    asNumber(schema.exclusiveMaximum) ?? Infinity,
  ];
  const low = Math.max(asNumber(schema.minimum) ?? -Infinity, above);
  const high = Math.min(asNumber(schema.maximum) ?? Infinity, below);
  const unit = asNumber(schema.multipleOf) ?? 1;
  const step = typesOf(schema).includes("integer") && unit < 1 ? 1 : unit;
  const nearest = Math.round(Math.min(Math.max(1, low), high) / step);
  const fits = (value: number): boolean => value >= low && value <= high && value > above && value < below;
  const candidates = [0, 1, -1].flatMap((shift) => [nearest + shift + variant, nearest + shift - variant]);
  return candidates.map((multiple) => multiple * step).find(fits) ?? (low + high) / 2;
}
