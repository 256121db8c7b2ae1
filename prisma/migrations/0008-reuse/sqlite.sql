ALTER TABLE "AgentCall" ADD COLUMN "changesJson" TEXT;
ALTER TABLE "AgentCall" ADD COLUMN "originCallId" TEXT;
ALTER TABLE "AgentCall" ADD COLUMN "originRunId" TEXT;
ALTER TABLE "AgentCall" ADD COLUMN "savedUsd" REAL;
ALTER TABLE "AgentCall" ADD COLUMN "seenJson" TEXT;
ALTER TABLE "AgentCall" ADD COLUMN "whyRan" TEXT;

CREATE TABLE "new_Run" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "versionId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "reason" TEXT,
    "pausedFor" TEXT,
    "attempt" INTEGER NOT NULL DEFAULT 1,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "dryRun" BOOLEAN NOT NULL DEFAULT false,
    "sessionId" TEXT,
    "parentId" TEXT,
    "branch" TEXT,
    "fromRunId" TEXT,
    "maxAgents" INTEGER NOT NULL,
    "maxCostUsd" REAL,
    "phase" TEXT,
    "agentsTotal" INTEGER NOT NULL DEFAULT 0,
    "agentsAnswered" INTEGER NOT NULL DEFAULT 0,
    "agentsFailed" INTEGER NOT NULL DEFAULT 0,
    "agentsReused" INTEGER NOT NULL DEFAULT 0,
    "agentsStarted" INTEGER NOT NULL DEFAULT 0,
    "turns" INTEGER NOT NULL DEFAULT 0,
    "inputTokens" REAL NOT NULL DEFAULT 0,
    "outputTokens" REAL NOT NULL DEFAULT 0,
    "cacheReadTokens" REAL NOT NULL DEFAULT 0,
    "cacheWriteTokens" REAL NOT NULL DEFAULT 0,
    "pricedCostUsd" REAL NOT NULL DEFAULT 0,
    "hasUnpricedUsage" BOOLEAN NOT NULL DEFAULT false,
    "lostCalls" INTEGER NOT NULL DEFAULT 0,
    "lostCostUsd" REAL NOT NULL DEFAULT 0,
    "inFlightJson" TEXT,
    "savedUsd" REAL NOT NULL DEFAULT 0,
    "hasUnpricedSavings" BOOLEAN NOT NULL DEFAULT false,
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "coproposerIds" TEXT,
    "deciderName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" DATETIME,
    "endedAt" DATETIME,
    "deletedAt" DATETIME,
    "errorJson" TEXT,
    "settingsJson" TEXT NOT NULL,
    "argsJson" TEXT,
    CONSTRAINT "Run_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Run_versionId_fkey" FOREIGN KEY ("versionId") REFERENCES "WorkflowVersion" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);
INSERT INTO "new_Run" ("agentsAnswered", "agentsFailed", "agentsReused", "agentsStarted", "agentsTotal", "argsJson", "attempt", "branch", "cacheReadTokens", "cacheWriteTokens", "coproposerIds", "createdAt", "deciderName", "deletedAt", "dryRun", "endedAt", "errorJson", "hasUnpricedUsage", "id", "inFlightJson", "inputTokens", "lostCalls", "lostCostUsd", "maxAgents", "maxCostUsd", "outputTokens", "parentId", "pausedFor", "phase", "pricedCostUsd", "projectId", "proposerId", "proposerName", "reason", "revision", "sessionId", "settingsJson", "startedAt", "status", "turns", "versionId", "workflow") SELECT "agentsAnswered", "agentsFailed", "agentsReused", "agentsStarted", "agentsTotal", "argsJson", "attempt", "branch", "cacheReadTokens", "cacheWriteTokens", "coproposerIds", "createdAt", "deciderName", "deletedAt", "dryRun", "endedAt", "errorJson", "hasUnpricedUsage", "id", "inFlightJson", "inputTokens", "lostCalls", "lostCostUsd", "maxAgents", "maxCostUsd", "outputTokens", "parentId", "pausedFor", "phase", "pricedCostUsd", "projectId", "proposerId", "proposerName", "reason", "revision", "sessionId", "settingsJson", "startedAt", "status", "turns", "versionId", "workflow" FROM "Run";
DROP TABLE "Run";
ALTER TABLE "new_Run" RENAME TO "Run";
CREATE INDEX "Run_projectId_parentId_createdAt_idx" ON "Run"("projectId", "parentId", "createdAt");
CREATE INDEX "Run_projectId_workflow_createdAt_idx" ON "Run"("projectId", "workflow", "createdAt");
CREATE INDEX "Run_status_projectId_idx" ON "Run"("status", "projectId");
CREATE INDEX "Run_sessionId_idx" ON "Run"("sessionId");
CREATE INDEX "Run_parentId_idx" ON "Run"("parentId");

CREATE INDEX "AgentCall_key_endedAt_idx" ON "AgentCall"("key", "endedAt");
