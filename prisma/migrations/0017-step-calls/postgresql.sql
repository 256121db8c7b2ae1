CREATE TABLE "StepCall" (
    "id" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "revision" INTEGER NOT NULL,
    "label" TEXT NOT NULL,
    "phase" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "releaseOrder" INTEGER,
    "spentTokens" DOUBLE PRECISION,
    "exitCode" INTEGER,
    "starts" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "answererName" TEXT,
    "originRunId" TEXT,
    "queuedAt" TIMESTAMP(3) NOT NULL,
    "startedAt" TIMESTAMP(3),
    "dueAt" TIMESTAMP(3),
    "endedAt" TIMESTAMP(3),
    "outcome" TEXT,
    "outputTail" TEXT,
    "requestJson" TEXT NOT NULL,
    "markJson" TEXT,
    "valueJson" TEXT,

    CONSTRAINT "StepCall_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "StepCall_runId_revision_idx" ON "StepCall"("runId", "revision");

CREATE INDEX "StepCall_status_idx" ON "StepCall"("status");

CREATE UNIQUE INDEX "StepCall_runId_key_key" ON "StepCall"("runId", "key");

ALTER TABLE "StepCall" ADD CONSTRAINT "StepCall_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;
