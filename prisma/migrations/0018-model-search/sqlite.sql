CREATE TABLE "new_Optimization" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "outcome" TEXT,
    "reason" TEXT,
    "activity" TEXT,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "sessionId" TEXT,
    "host" TEXT,
    "baselineId" TEXT NOT NULL,
    "branch" TEXT,
    "fixesCommit" TEXT,
    "maxCostUsd" REAL,
    "searchesModels" BOOLEAN NOT NULL DEFAULT false,
    "provenJson" TEXT,
    "defaultFor" TEXT,
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "coproposerIds" TEXT,
    "deciderName" TEXT,
    "adoptedByName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" DATETIME,
    "endedAt" DATETIME,
    "adoptedAt" DATETIME,
    "optionsJson" TEXT NOT NULL,
    "progressJson" TEXT NOT NULL
);
INSERT INTO "new_Optimization" ("activity", "adoptedAt", "adoptedByName", "baselineId", "branch", "coproposerIds", "createdAt", "deciderName", "endedAt", "fixesCommit", "host", "id", "maxCostUsd", "optionsJson", "outcome", "progressJson", "projectId", "proposerId", "proposerName", "reason", "revision", "sessionId", "startedAt", "status", "workflow") SELECT "activity", "adoptedAt", "adoptedByName", "baselineId", "branch", "coproposerIds", "createdAt", "deciderName", "endedAt", "fixesCommit", "host", "id", "maxCostUsd", "optionsJson", "outcome", "progressJson", "projectId", "proposerId", "proposerName", "reason", "revision", "sessionId", "startedAt", "status", "workflow" FROM "Optimization";
DROP TABLE "Optimization";
ALTER TABLE "new_Optimization" RENAME TO "Optimization";
CREATE INDEX "Optimization_projectId_workflow_createdAt_idx" ON "Optimization"("projectId", "workflow", "createdAt");
CREATE INDEX "Optimization_status_projectId_idx" ON "Optimization"("status", "projectId");
CREATE INDEX "Optimization_projectId_defaultFor_idx" ON "Optimization"("projectId", "defaultFor");
