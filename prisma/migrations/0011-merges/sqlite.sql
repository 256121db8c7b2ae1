ALTER TABLE "Run" ADD COLUMN "cleanedAt" DATETIME;

CREATE TABLE "Merge" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "versionId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "reason" TEXT,
    "activity" TEXT,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "sessionId" TEXT,
    "host" TEXT,
    "branch" TEXT,
    "commit" TEXT,
    "pushedTo" TEXT,
    "maxCostUsd" REAL,
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "coproposerIds" TEXT,
    "deciderName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" DATETIME,
    "endedAt" DATETIME,
    "requestJson" TEXT NOT NULL,
    "settingsJson" TEXT NOT NULL,
    "progressJson" TEXT NOT NULL,
    "diffJson" TEXT
);

CREATE INDEX "Merge_runId_idx" ON "Merge"("runId");

CREATE INDEX "Merge_status_projectId_idx" ON "Merge"("status", "projectId");
