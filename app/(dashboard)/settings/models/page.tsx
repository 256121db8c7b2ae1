"use client";

import { useQuery } from "@tanstack/react-query";
import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { QueryState } from "@/app/_ui/query-state";
import { AliasesSection } from "./_components/aliases-section";
import { DefaultModelSection } from "./_components/default-model-section";
import { LimitsSection } from "./_components/limits-section";
import { PricesSection } from "./_components/prices-section";
import { ProvidersSection } from "./_components/providers-section";

export default function ModelsPage(): ReactNode {
  const isAdmin = useHasRole("admin");
  const query = useQuery(useTRPC().models.settings.queryOptions(undefined, { enabled: isAdmin }));
  if (!isAdmin) {
    return (
      <Card>
        <EmptyState icon={Lock} title="Only admins see providers and keys">
          Every plan shows the models that it will use.
        </EmptyState>
      </Card>
    );
  }
  return (
    <QueryState query={query}>
      {(settings) => (
        <>
          <ProvidersSection providers={settings.providers} />
          <DefaultModelSection {...settings} />
          <AliasesSection aliases={settings.aliases} />
          <LimitsSection limits={settings.limits} />
          <PricesSection {...settings} />
        </>
      )}
    </QueryState>
  );
}
