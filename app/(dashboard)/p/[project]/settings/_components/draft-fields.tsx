import { createContext, type ComponentProps, type ReactNode, use } from "react";
import { Field } from "@/app/_ui/field";
import { Input, Textarea } from "@/app/_ui/input";
import { Switch } from "@/app/_ui/switch";
import type { Draft, DraftErrors } from "./settings-draft";

interface DraftState {
  draft: Draft;
  errors: DraftErrors;
  edit: (change: Partial<Draft>) => void;
}

export const DraftContext = createContext<DraftState | null>(null);

export function useDraft(): DraftState {
  const state = use(DraftContext);
  if (!state) throw new Error("A draft field needs the project's form around it.");
  return state;
}

type KeyOf<Value> = { [Key in keyof Draft]: Draft[Key] extends Value ? Key : never }[keyof Draft];

interface RowProps<Value> {
  name: KeyOf<Value>;
  label: string;
  hint?: ReactNode;
}

export function TextRow({
  name,
  label,
  hint,
  ...input
}: RowProps<string> & ComponentProps<"input">): ReactNode {
  const { draft, errors, edit } = useDraft();
  return (
    <Field layout="row" label={label} hint={hint} error={errors[name]}>
      <Input value={draft[name]} onChange={({ target }) => edit({ [name]: target.value })} {...input} />
    </Field>
  );
}

export function CapRow(props: RowProps<string>): ReactNode {
  return <TextRow {...props} type="number" min={0.0001} step="any" placeholder="No cap" />;
}

export function ListRow({ name, label, hint, example }: RowProps<string> & { example: string }): ReactNode {
  const { draft, errors, edit } = useDraft();
  return (
    <Field layout="row" label={label} hint={<>{hint} One on each line.</>} error={errors[name]}>
      <Textarea
        value={draft[name]}
        placeholder={`Such as ${example}`}
        className="font-mono placeholder:font-sans"
        spellCheck={false}
        onChange={({ target }) => edit({ [name]: target.value })}
      />
    </Field>
  );
}

export function SwitchRow({ name, label, hint }: RowProps<boolean>): ReactNode {
  const { draft, edit } = useDraft();
  return (
    <Field layout="row" label={label} hint={hint} className="grid-cols-[1fr_auto]">
      <Switch checked={draft[name]} onCheckedChange={(checked) => edit({ [name]: checked })} />
    </Field>
  );
}
