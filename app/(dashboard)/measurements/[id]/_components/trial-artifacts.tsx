import type { ReactNode } from "react";
import { ArtifactList } from "@/app/_measurements/artifact-list";
import { artifactHref } from "@/server/core/measurements/artifact-view";
import type { TrialView } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";
import { useOpenTrial } from "./open-trial";

const IMAGES_IN_BRIEF = 2;
const FILES_IN_BRIEF = 4;

interface TrialArtifactsProps {
  id: string;
  trial: TrialView;
}

export function TrialArtifacts({ id, trial }: TrialArtifactsProps): ReactNode {
  const { index, artifactFiles, artifactsNote } = trial;
  if (artifactFiles.length === 0 && artifactsNote === null) return null;
  return (
    <div className="space-y-1.5">
      <h3 className="font-medium">Artifacts</h3>
      <ArtifactList
        files={artifactFiles}
        note={artifactsNote}
        hrefOf={(name) => artifactHref(id, index, name)}
      />
    </div>
  );
}

/** The last few, which are the nearest to a failure when they are numbered or dated. */
export function LastArtifacts({ id, trial: { index, artifactFiles } }: TrialArtifactsProps): ReactNode {
  const [, openTrial] = useOpenTrial();
  const shown = [
    ...artifactFiles.filter(({ kind }) => kind === "image").slice(-IMAGES_IN_BRIEF),
    ...artifactFiles.filter(({ kind }) => kind !== "image").slice(-FILES_IN_BRIEF),
  ];
  if (shown.length === 0) return null;
  return (
    <div className="space-y-1.5 py-1">
      <ArtifactList files={shown} hrefOf={(name) => artifactHref(id, index, name)} />
      <button type="button" className="link min-h-6 text-xs" onClick={() => void openTrial(index)}>
        {count(artifactFiles.length, "artifact")} of trial {index}
      </button>
    </div>
  );
}
