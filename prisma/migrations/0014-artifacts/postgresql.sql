ALTER TABLE "Measurement" ADD COLUMN     "ownEndingJson" TEXT,
ADD COLUMN     "requiredJson" TEXT;

ALTER TABLE "Trial" ADD COLUMN     "artifactsJson" TEXT,
ADD COLUMN     "cleanupProblem" TEXT,
ADD COLUMN     "cleanupRunId" TEXT;

CREATE TABLE "Artifact" (
    "measurementId" TEXT NOT NULL,
    "trialIndex" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "size" INTEGER NOT NULL,
    "hash" TEXT NOT NULL,
    "content" BYTEA NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Artifact_pkey" PRIMARY KEY ("measurementId","trialIndex","name")
);

CREATE INDEX "Artifact_createdAt_idx" ON "Artifact"("createdAt");

ALTER TABLE "Artifact" ADD CONSTRAINT "Artifact_measurementId_trialIndex_fkey" FOREIGN KEY ("measurementId", "trialIndex") REFERENCES "Trial"("measurementId", "index") ON DELETE CASCADE ON UPDATE CASCADE;
