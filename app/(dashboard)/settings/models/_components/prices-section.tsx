import { useMutation } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Button, IconButton } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { Section } from "@/app/_ui/page-frame";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { ListPrices } from "./list-prices";
import type { ModelSettings, Price } from "./model-settings";
import { PriceForm, RATES } from "./price-form";

/** A price is shown as it was set, not rounded as a cost is. */
const exactUsd = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 10,
});

export function PricesSection({ prices, pricesDownloadedAt }: ModelSettings): ReactNode {
  const [editing, setEditing] = useState<Partial<Price> | null>(null);
  const add = (
    <Button icon={Plus} onClick={() => setEditing({})}>
      Set a price
    </Button>
  );
  return (
    <Section
      title="Prices"
      description="In US dollars per million tokens. Yours win over the list prices that Muster knows."
      actions={add}
    >
      <Card>
        {prices.length > 0 ? (
          <PriceTable prices={prices} onEdit={setEditing} />
        ) : (
          <p className="p-4 text-fg-subtle">
            None set. A model without a price has an unknown cost, and no cost cap can limit it.
          </p>
        )}
        <ListPrices downloadedAt={pricesDownloadedAt} />
      </Card>
      {editing && (
        <Dialog
          title="Set a price"
          description="In US dollars per million tokens."
          open
          onOpenChange={() => setEditing(null)}
        >
          <PriceForm price={editing} onDone={() => setEditing(null)} />
        </Dialog>
      )}
    </Section>
  );
}

function PriceTable({ prices, onEdit }: { prices: Price[]; onEdit: (price: Price) => void }): ReactNode {
  const remove = useMutation(useTRPC().models.removePrice.mutationOptions());
  const head = (
    <>
      <Th>Model</Th>
      {RATES.map(({ name, label, isOptional }) => (
        <Th key={name} numeric className={isOptional ? "max-sm:hidden" : undefined}>
          {label}
        </Th>
      ))}
      <Th>
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label="Prices" head={head}>
      {prices.map((price) => (
        <Tr key={price.model}>
          <Td className="font-medium wrap-anywhere">{price.model}</Td>
          {RATES.map(({ name, isOptional }) => (
            <Td key={name} numeric className={isOptional ? "max-sm:hidden" : undefined}>
              {exactUsd.format(price[name] ?? price.input)}
            </Td>
          ))}
          <Td numeric className="w-0">
            <IconButton size="sm" icon={Pencil} label="Edit price" onClick={() => onEdit(price)} />
            <IconButton
              size="sm"
              icon={Trash2}
              label="Remove price"
              onClick={() => remove.mutate({ model: price.model })}
            />
          </Td>
        </Tr>
      ))}
    </Table>
  );
}
