import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactElement, type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { Select } from "@/app/_ui/select";
import { type BudgetView, DEFAULT_WARN_AT_PERCENT } from "@/server/core/usage/budget-view";

/** Changes `budget`, or else sets one. */
export function BudgetDialog({ budget, trigger }: { budget?: BudgetView; trigger: ReactElement }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <Dialog
      title={budget ? `Budget of ${budget.name}` : "Set a monthly budget"}
      description="It counts what has a price, from the first of each month in UTC."
      open={isOpen}
      onOpenChange={setIsOpen}
      trigger={trigger}
    >
      <BudgetForm budget={budget} onDone={() => setIsOpen(false)} />
    </Dialog>
  );
}

function BudgetForm({ budget, onDone }: { budget?: BudgetView; onDone: () => void }): ReactNode {
  const trpc = useTRPC();
  const { projects, currentProject, viewer } = useWorkspace();
  const members = useQuery(trpc.team.members.queryOptions()).data ?? [];
  const [holder, setHolder] = useState(budget?.id ?? currentProject?.id ?? viewer.id);
  const scope = budget?.scope ?? (projects.some(({ id }) => id === holder) ? "project" : "person");
  const save = useMutation(
    trpc.usage.setBudget.mutationOptions({ meta: { showsOwnError: true }, onSuccess: onDone }),
  );
  const holders = [
    ...projects.map(({ id, name }) => ({ value: id, label: `Project: ${name}` })),
    ...members.map(({ id, name, email }) => ({ value: id, label: `Person: ${name} (${email})` })),
  ];
  return (
    <DialogForm
      mutation={save}
      submitLabel="Save budget"
      onSubmit={({ usd, percent }) =>
        save.mutate({ scope, holder, monthlyUsd: Number(usd), warnAtPercent: Number(percent) })
      }
    >
      {!budget && (
        <Field label="For" hint="A person's budget counts the work that they propose, and their chats.">
          <Select value={holder} options={holders} onValueChange={setHolder} />
        </Field>
      )}
      <Field label="Each month (USD)">
        <Input name="usd" type="number" min={0.01} step="any" defaultValue={budget?.monthlyUsd} required />
      </Field>
      <Field label="Warn at (%)" hint="From here on, plans and the Inbox warn, and webhooks get an alert.">
        <Input
          name="percent"
          type="number"
          min={1}
          max={99}
          defaultValue={budget?.warnAtPercent ?? DEFAULT_WARN_AT_PERCENT}
          required
        />
      </Field>
    </DialogForm>
  );
}
