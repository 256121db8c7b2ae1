import type { ReactNode } from "react";
import { SETTINGS_PAGES } from "@/app/(dashboard)/_components/navigation";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { LinkTabs } from "@/app/_ui/tabs";

export default function SettingsLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <PageBody width="narrow">
      <div className="space-y-3">
        <PageHeader title="Settings" description="These apply to the whole team, in every project." />
        <LinkTabs label="Settings" tabs={SETTINGS_PAGES} />
      </div>
      <div className="flex flex-col gap-9">{children}</div>
    </PageBody>
  );
}
