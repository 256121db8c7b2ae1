import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { Section } from "@/app/_ui/page-frame";
import type { Provider } from "./model-settings";
import { ProviderForm } from "./provider-form";
import { ProviderRow } from "./provider-row";

export function ProvidersSection({ providers }: { providers: Provider[] }): ReactNode {
  const [isAdding, setIsAdding] = useState(false);
  const add = (
    <Dialog
      title="Add a server"
      description="Any server that speaks OpenAI's Chat Completions, such as Ollama, vLLM or a gateway."
      trigger={<Button icon={Plus}>Add server</Button>}
      open={isAdding}
      onOpenChange={setIsAdding}
    >
      <ProviderForm onDone={() => setIsAdding(false)} />
    </Dialog>
  );
  return (
    <Section title="Providers" description="Keys are stored encrypted and never shown again." actions={add}>
      <Card>
        <ul className="divide-y">
          {providers.map((provider) => (
            <ProviderRow key={provider.name} provider={provider} />
          ))}
        </ul>
      </Card>
    </Section>
  );
}
