const BARS = "▁▂▃▄▅▆▇█";
const POINTS = 10;

/** The latest of some shares from 0 to 1, one character each. */
export function sparkline(shares: (number | null)[]): string {
  return shares
    .slice(-POINTS)
    .map((share) => (share === null ? "?" : BARS.charAt(Math.round(share * (BARS.length - 1)))))
    .join("");
}
