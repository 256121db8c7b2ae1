import { useMutation } from "@tanstack/react-query";
import { ExternalLink, FileText } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { compareHref, measurementHref } from "@/app/_measurements/links";
import { Badge } from "@/app/_ui/badge";
import { Button, ButtonLink } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { CopyButton } from "@/app/_ui/copy-button";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import type { ShareLink } from "@/server/core/share-view";

export function ShareTable(props: { links: ShareLink[]; isOfOneSubject?: boolean }): ReactNode {
  const { links, isOfOneSubject } = props;
  const lesser = isOfOneSubject ? undefined : "max-sm:hidden";
  const head = (
    <>
      {!isOfOneSubject && <Th>Shared</Th>}
      <Th className={lesser}>Shows</Th>
      <Th className="max-md:hidden">Created</Th>
      <Th>Expires</Th>
      <Th>
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label="Share links" head={head}>
      {links.map((link) => (
        <Tr key={link.id}>
          {!isOfOneSubject && (
            <Td>
              <Link
                href={hrefOf(link)}
                prefetch={false}
                className="font-medium wrap-anywhere hover:underline"
              >
                {link.workflow}
              </Link>
              <p className="text-xs text-fg-subtle first-letter:uppercase">
                {link.kind}
                {link.hasDetails && <span className="sm:hidden">, with details</span>}
              </p>
            </Td>
          )}
          <Td className={lesser}>
            {link.hasDetails ? (
              <Badge tone="warning" icon={FileText}>
                Details
              </Badge>
            ) : (
              <Badge>Summary</Badge>
            )}
          </Td>
          <Td className="text-fg-muted max-md:hidden">
            <RelativeTime time={link.createdAt} /> by {link.createdBy}
          </Td>
          <Td className="text-fg-muted">
            <RelativeTime time={link.expiresAt} />
          </Td>
          <Td>
            <LinkActions link={link} />
          </Td>
        </Tr>
      ))}
    </Table>
  );
}

function hrefOf({ kind, subjectId, baseId }: ShareLink): string {
  if (baseId !== null) return compareHref(baseId, subjectId);
  return kind === "run" ? `/runs/${subjectId}` : measurementHref(subjectId);
}

function LinkActions({ link: { id, url, workflow } }: { link: ShareLink }): ReactNode {
  const revoke = useMutation(useTRPC().shares.revoke.mutationOptions());
  if (!useHasRole("member")) return null;
  return (
    <div className="flex items-center justify-end gap-1">
      {url && (
        <>
          <CopyButton text={url} label="Copy the link" />
          <ButtonLink
            href={url}
            target="_blank"
            prefetch={false}
            variant="ghost"
            size="sm"
            icon={ExternalLink}
            aria-label="Open the link"
            className="max-sm:hidden"
          />
        </>
      )}
      <ConfirmDialog
        title={`Revoke this link to ${workflow}?`}
        description="It stops working at once, for everyone who has it."
        confirmLabel="Revoke link"
        trigger={<Button size="sm">Revoke</Button>}
        onConfirm={() => revoke.mutateAsync({ id })}
      />
    </div>
  );
}
