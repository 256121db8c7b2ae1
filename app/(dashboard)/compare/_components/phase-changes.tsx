import type { ReactNode } from "react";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import type { PhaseChange, PhaseFigures } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";

/** Counts without color: they say where to look, and only the verdict is tested. */
export function PhaseChanges({ phases }: { phases: PhaseChange[] }): ReactNode {
  if (phases.length === 0) return null;
  const head = (
    <>
      <Th>Phase</Th>
      <Th numeric>Before</Th>
      <Th numeric>After</Th>
    </>
  );
  return (
    <Section title="Phases that differ">
      <Card>
        <Table label="Phases that differ" head={head}>
          {phases.map(({ phase, before, after }) => (
            <Tr key={phase}>
              <Td className="wrap-anywhere">{phase}</Td>
              <Side figures={before} />
              <Side figures={after} />
            </Tr>
          ))}
        </Table>
      </Card>
    </Section>
  );
}

function Side({ figures: { trials, failed, agents } }: { figures: PhaseFigures }): ReactNode {
  if (trials === 0)
    return (
      <Td numeric className="text-fg-subtle">
        Not reached
      </Td>
    );
  return (
    <Td numeric>
      {failed} of {count(trials, "trial")} failed
      <p className="text-xs text-fg-subtle">{count(Number((agents / trials).toFixed(1)), "agent")} a trial</p>
    </Td>
  );
}
