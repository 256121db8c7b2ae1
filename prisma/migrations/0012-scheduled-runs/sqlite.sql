ALTER TABLE "Run" ADD COLUMN "scheduleId" TEXT;

ALTER TABLE "Occurrence" ADD COLUMN "runId" TEXT;

CREATE TABLE "IdempotencyKey" (
    "personId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "requestHash" TEXT NOT NULL,
    "workId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,

    PRIMARY KEY ("personId", "key")
);

CREATE TABLE "new_Schedule" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "kind" TEXT NOT NULL DEFAULT 'measurement',
    "cron" TEXT NOT NULL,
    "timezone" TEXT NOT NULL,
    "nextAt" DATETIME,
    "followsLatest" BOOLEAN NOT NULL,
    "approvedHash" TEXT,
    "askingId" TEXT,
    "askingHash" TEXT,
    "driftJson" TEXT,
    "problem" TEXT,
    "alertedAt" DATETIME,
    "findingsRunId" TEXT,
    "creatorId" TEXT NOT NULL,
    "creatorName" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "settingsJson" TEXT NOT NULL,
    "inputJson" TEXT NOT NULL
);
INSERT INTO "new_Schedule" ("alertedAt", "approvedHash", "askingHash", "askingId", "createdAt", "creatorId", "creatorName", "cron", "driftJson", "followsLatest", "id", "inputJson", "nextAt", "problem", "projectId", "settingsJson", "timezone", "workflow") SELECT "alertedAt", "approvedHash", "askingHash", "askingId", "createdAt", "creatorId", "creatorName", "cron", "driftJson", "followsLatest", "id", "inputJson", "nextAt", "problem", "projectId", "settingsJson", "timezone", "workflow" FROM "Schedule";
DROP TABLE "Schedule";
ALTER TABLE "new_Schedule" RENAME TO "Schedule";
CREATE INDEX "Schedule_projectId_workflow_idx" ON "Schedule"("projectId", "workflow");
CREATE INDEX "Schedule_nextAt_idx" ON "Schedule"("nextAt");

CREATE INDEX "IdempotencyKey_createdAt_idx" ON "IdempotencyKey"("createdAt");

CREATE INDEX "Run_scheduleId_idx" ON "Run"("scheduleId");
