import { useMutation } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Button, IconButton } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { Section } from "@/app/_ui/page-frame";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { LIMITS, LimitsForm } from "./limits-form";
import type { Limits } from "./model-settings";

export function LimitsSection({ limits }: { limits: Limits[] }): ReactNode {
  const [editing, setEditing] = useState<Partial<Limits> | null>(null);
  const add = (
    <Button icon={Plus} onClick={() => setEditing({})}>
      Set limits
    </Button>
  );
  return (
    <Section
      title="Limits"
      description="In tokens. Muster summarizes a conversation before it fills the model's context window."
      actions={add}
    >
      <Card>
        {limits.length > 0 ? (
          <LimitsTable limits={limits} onEdit={setEditing} />
        ) : (
          <p className="p-4 text-fg-subtle">
            None set. A model&apos;s window comes from its server or from the price list. Test shows it.
          </p>
        )}
      </Card>
      {editing && (
        <Dialog title="Set limits" description="In tokens." open onOpenChange={() => setEditing(null)}>
          <LimitsForm limits={editing} onDone={() => setEditing(null)} />
        </Dialog>
      )}
    </Section>
  );
}

function LimitsTable({ limits, onEdit }: { limits: Limits[]; onEdit: (limits: Limits) => void }): ReactNode {
  const save = useMutation(useTRPC().models.setLimits.mutationOptions());
  const head = (
    <>
      <Th>Model</Th>
      <Th numeric>Context</Th>
      <Th numeric>Output</Th>
      <Th>
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label="Limits" head={head}>
      {limits.map((row) => (
        <Tr key={row.model}>
          <Td className="font-medium wrap-anywhere">{row.model}</Td>
          {LIMITS.map(({ name }) => (
            <Td key={name} numeric>
              {row[name]?.toLocaleString("en-US") ?? <span className="text-fg-subtle">Auto</span>}
            </Td>
          ))}
          <Td numeric className="w-0">
            <IconButton size="sm" icon={Pencil} label="Edit limits" onClick={() => onEdit(row)} />
            <IconButton
              size="sm"
              icon={Trash2}
              label="Remove limits"
              onClick={() => save.mutate({ model: row.model, contextTokens: null, maxOutputTokens: null })}
            />
          </Td>
        </Tr>
      ))}
    </Table>
  );
}
