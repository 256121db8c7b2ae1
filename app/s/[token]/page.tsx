import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { loadSharedPage } from "@/server/api/shared-page";
import { readItemNumber } from "@/server/core/share-view";
import { LiveShare } from "./_components/live-share";

interface SharePageProps {
  params: Promise<{ token: string }>;
  searchParams: Promise<{ item?: unknown }>;
}

// No loading.tsx may wrap this page: streaming would send status 200 before a dead link is known to be one.
export default async function SharePage({ params, searchParams }: SharePageProps): Promise<ReactNode> {
  const [{ token }, query] = await Promise.all([params, searchParams]);
  const item = readItemNumber(query.item);
  const page = await loadSharedPage(token, item ?? 1);
  if (!page) notFound();
  return <LiveShare token={token} firstPage={page} firstItem={item} />;
}
