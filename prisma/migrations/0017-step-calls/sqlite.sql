CREATE TABLE "StepCall" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "runId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "revision" INTEGER NOT NULL,
    "label" TEXT NOT NULL,
    "phase" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "releaseOrder" INTEGER,
    "spentTokens" REAL,
    "exitCode" INTEGER,
    "starts" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "answererName" TEXT,
    "originRunId" TEXT,
    "queuedAt" DATETIME NOT NULL,
    "startedAt" DATETIME,
    "dueAt" DATETIME,
    "endedAt" DATETIME,
    "outcome" TEXT,
    "outputTail" TEXT,
    "requestJson" TEXT NOT NULL,
    "markJson" TEXT,
    "valueJson" TEXT,
    CONSTRAINT "StepCall_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE INDEX "StepCall_runId_revision_idx" ON "StepCall"("runId", "revision");

CREATE INDEX "StepCall_status_idx" ON "StepCall"("status");

CREATE UNIQUE INDEX "StepCall_runId_key_key" ON "StepCall"("runId", "key");
