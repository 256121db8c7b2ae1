CREATE TABLE "new_Measurement" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "versionId" TEXT,
    "workflow" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "reason" TEXT,
    "stoppedFor" TEXT,
    "returnsToJson" TEXT,
    "attempt" INTEGER NOT NULL DEFAULT 1,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "sessionId" TEXT,
    "scheduleId" TEXT,
    "parentId" TEXT,
    "rivalId" TEXT,
    "settles" TEXT,
    "peerIds" TEXT,
    "variant" TEXT,
    "plannedRuns" INTEGER NOT NULL,
    "maxCostUsd" REAL,
    "setupRunId" TEXT,
    "setupLeftRunning" BOOLEAN NOT NULL DEFAULT false,
    "snapshot" TEXT,
    "filesHash" TEXT,
    "spentUsd" REAL NOT NULL DEFAULT 0,
    "figuresJson" TEXT NOT NULL,
    "recency" INTEGER,
    "baselineAt" DATETIME,
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "coproposerIds" TEXT,
    "deciderName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" DATETIME,
    "endedAt" DATETIME,
    "settingsJson" TEXT NOT NULL,
    "inputJson" TEXT
);
INSERT INTO "new_Measurement" ("baselineAt", "coproposerIds", "createdAt", "deciderName", "endedAt", "figuresJson", "filesHash", "id", "inputJson", "maxCostUsd", "parentId", "peerIds", "plannedRuns", "projectId", "proposerId", "proposerName", "reason", "recency", "returnsToJson", "revision", "rivalId", "scheduleId", "sessionId", "settingsJson", "settles", "setupLeftRunning", "setupRunId", "snapshot", "spentUsd", "startedAt", "status", "stoppedFor", "variant", "versionId", "workflow") SELECT "baselineAt", "coproposerIds", "createdAt", "deciderName", "endedAt", "figuresJson", "filesHash", "id", "inputJson", "maxCostUsd", "parentId", "peerIds", "plannedRuns", "projectId", "proposerId", "proposerName", "reason", "recency", "returnsToJson", "revision", "rivalId", "scheduleId", "sessionId", "settingsJson", "settles", "setupLeftRunning", "setupRunId", "snapshot", "spentUsd", "startedAt", "status", "stoppedFor", "variant", "versionId", "workflow" FROM "Measurement";
DROP TABLE "Measurement";
ALTER TABLE "new_Measurement" RENAME TO "Measurement";
CREATE INDEX "Measurement_projectId_workflow_createdAt_idx" ON "Measurement"("projectId", "workflow", "createdAt");
CREATE INDEX "Measurement_projectId_parentId_createdAt_idx" ON "Measurement"("projectId", "parentId", "createdAt");
CREATE INDEX "Measurement_recency_projectId_idx" ON "Measurement"("recency", "projectId");
CREATE INDEX "Measurement_status_projectId_idx" ON "Measurement"("status", "projectId");
CREATE INDEX "Measurement_parentId_idx" ON "Measurement"("parentId");
CREATE INDEX "Measurement_endedAt_idx" ON "Measurement"("endedAt");
CREATE INDEX "Measurement_sessionId_idx" ON "Measurement"("sessionId");
CREATE INDEX "Measurement_scheduleId_createdAt_idx" ON "Measurement"("scheduleId", "createdAt");
CREATE INDEX "Measurement_settles_idx" ON "Measurement"("settles");
