import type { ReactNode } from "react";
import { Fact, Facts } from "@/app/_ui/facts";

export function PhaseModelList({ phaseModels }: { phaseModels: Record<string, string> }): ReactNode {
  return (
    <Facts>
      {Object.entries(phaseModels).map(([phase, model]) => (
        <Fact key={phase} label={phase}>
          <span className="font-medium">{model}</span>
        </Fact>
      ))}
    </Facts>
  );
}
