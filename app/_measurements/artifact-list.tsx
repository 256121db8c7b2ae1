import { Download, FileText } from "lucide-react";
import type { ReactNode } from "react";
import { type ArtifactFile, formatSize } from "@/server/core/measurements/artifact-view";

interface ArtifactListProps {
  files: ArtifactFile[];
  note?: string | null;
  hrefOf: (name: string) => string;
}

/** Images as thumbnails, and other files as links. */
export function ArtifactList({ files, note, hrefOf }: ArtifactListProps): ReactNode {
  const images = files.filter(({ kind }) => kind === "image");
  const others = files.filter(({ kind }) => kind !== "image");
  if (files.length === 0 && !note) return null;
  return (
    <div className="min-w-0 space-y-2">
      {images.length > 0 && (
        <ul aria-label="Images" className="flex flex-wrap gap-2">
          {images.map(({ name }) => (
            <li key={name} className="w-64 max-w-full">
              <a href={hrefOf(name)} target="_blank" rel="noreferrer" className="group block space-y-0.5">
                <img
                  src={hrefOf(name)}
                  alt={`Artifact ${name}`}
                  loading="lazy"
                  className="aspect-video w-full rounded-md border bg-muted object-contain"
                />
                <span className="block truncate text-xs text-fg-muted group-hover:underline">{name}</span>
              </a>
            </li>
          ))}
        </ul>
      )}
      {others.length > 0 && (
        <ul aria-label="Files" className="flex flex-wrap gap-x-4 gap-y-1 text-xs">
          {others.map(({ name, size, kind }) => {
            const Icon = kind === "text" ? FileText : Download;
            return (
              <li key={name} className="flex min-w-0 items-center gap-1">
                <Icon aria-hidden className="size-3.5 shrink-0 text-fg-subtle" />
                <a href={hrefOf(name)} target="_blank" rel="noreferrer" className="link truncate">
                  {name}
                </a>
                <span className="shrink-0 text-fg-subtle">{formatSize(size)}</span>
              </li>
            );
          })}
        </ul>
      )}
      {note && <p className="text-xs text-fg-subtle wrap-anywhere">{note}</p>}
    </div>
  );
}
