import type { ReactNode } from "react";

const [WIDTH, HEIGHT, MARGIN] = [88, 28, 3];

/** Shares from 0 to 1, oldest first, small enough for a table's row. */
export function Sparkline({ label, shares }: { label: string; shares: readonly number[] }): ReactNode {
  const step = (WIDTH - 2 * MARGIN) / Math.max(1, shares.length - 1);
  const points = shares.map((share, position) => [
    WIDTH - MARGIN - step * (shares.length - 1 - position),
    HEIGHT - MARGIN - share * (HEIGHT - 2 * MARGIN),
  ]);
  const [x, y] = points.at(-1) ?? [];
  return (
    <svg role="img" aria-label={label} width={WIDTH} height={HEIGHT} className="text-accent">
      <line x2={WIDTH} y1={HEIGHT - MARGIN} y2={HEIGHT - MARGIN} className="stroke-line" />
      <polyline
        points={points.join(" ")}
        fill="none"
        stroke="currentColor"
        strokeWidth={1.5}
        strokeLinejoin="round"
      />
      {x !== undefined && <circle cx={x} cy={y} r={2.5} fill="currentColor" />}
    </svg>
  );
}
