ALTER TABLE "Measurement" ADD COLUMN "ownEndingJson" TEXT;
ALTER TABLE "Measurement" ADD COLUMN "requiredJson" TEXT;

ALTER TABLE "Trial" ADD COLUMN "artifactsJson" TEXT;
ALTER TABLE "Trial" ADD COLUMN "cleanupProblem" TEXT;
ALTER TABLE "Trial" ADD COLUMN "cleanupRunId" TEXT;

CREATE TABLE "Artifact" (
    "measurementId" TEXT NOT NULL,
    "trialIndex" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "size" INTEGER NOT NULL,
    "hash" TEXT NOT NULL,
    "content" BLOB NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,

    PRIMARY KEY ("measurementId", "trialIndex", "name"),
    CONSTRAINT "Artifact_measurementId_trialIndex_fkey" FOREIGN KEY ("measurementId", "trialIndex") REFERENCES "Trial" ("measurementId", "index") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE INDEX "Artifact_createdAt_idx" ON "Artifact"("createdAt");
