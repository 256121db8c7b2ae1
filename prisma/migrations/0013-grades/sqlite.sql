CREATE TABLE "new_Trial" (
    "measurementId" TEXT NOT NULL,
    "index" INTEGER NOT NULL,
    "fixture" TEXT,
    "marker" TEXT NOT NULL,
    "runId" TEXT,
    "verifyRunId" TEXT,
    "judgeRunId" TEXT,
    "categoryRunId" TEXT,
    "isOverdue" BOOLEAN NOT NULL DEFAULT false,
    "isInterrupted" BOOLEAN NOT NULL DEFAULT false,
    "task" TEXT,
    "verification" TEXT,
    "outcome" TEXT,
    "reason" TEXT,
    "output" TEXT,
    "gradesJson" TEXT,
    "score" REAL,
    "isReviewed" BOOLEAN NOT NULL DEFAULT false,
    "changesJson" TEXT,
    "category" TEXT,
    "evidence" TEXT,
    "detail" TEXT,
    "decidedBy" TEXT,
    "correctedByName" TEXT,
    "isUnsure" BOOLEAN NOT NULL DEFAULT false,
    "durationMs" REAL,
    "turns" REAL,
    "efficiency" REAL,
    "inputTokens" REAL,
    "outputTokens" REAL,
    "costUsd" REAL,
    "startedAt" DATETIME NOT NULL,
    "endedAt" DATETIME,

    PRIMARY KEY ("measurementId", "index"),
    CONSTRAINT "Trial_measurementId_fkey" FOREIGN KEY ("measurementId") REFERENCES "Measurement" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);
INSERT INTO "new_Trial" ("category", "categoryRunId", "correctedByName", "costUsd", "decidedBy", "detail", "durationMs", "efficiency", "endedAt", "evidence", "fixture", "index", "inputTokens", "isInterrupted", "isOverdue", "marker", "measurementId", "outcome", "output", "outputTokens", "reason", "runId", "startedAt", "task", "turns", "verification", "verifyRunId") SELECT "category", "categoryRunId", "correctedByName", "costUsd", "decidedBy", "detail", "durationMs", "efficiency", "endedAt", "evidence", "fixture", "index", "inputTokens", "isInterrupted", "isOverdue", "marker", "measurementId", "outcome", "output", "outputTokens", "reason", "runId", "startedAt", "task", "turns", "verification", "verifyRunId" FROM "Trial";
DROP TABLE "Trial";
ALTER TABLE "new_Trial" RENAME TO "Trial";
UPDATE "Trial" SET "isUnsure" = true WHERE "category" = 'UNKNOWN' AND "decidedBy" = 'built-in-rule';
