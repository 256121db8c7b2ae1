CREATE TABLE "AuditEntry" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "actorId" TEXT NOT NULL,
    "actorName" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "projectId" TEXT,
    "subjectId" TEXT,
    "detail" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "Setting" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "valueJson" TEXT NOT NULL
);

CREATE TABLE "Job" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "host" TEXT,
    "holder" TEXT,
    "assignee" TEXT,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "wakes" INTEGER NOT NULL DEFAULT 0,
    "leaseUntil" DATETIME NOT NULL,
    "faults" INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE "Measurement" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "versionId" TEXT,
    "workflow" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "reason" TEXT,
    "stoppedFor" TEXT,
    "returnsToJson" TEXT,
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
    "deciderName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" DATETIME,
    "endedAt" DATETIME,
    "settingsJson" TEXT NOT NULL,
    "inputJson" TEXT
);

CREATE TABLE "Trial" (
    "measurementId" TEXT NOT NULL,
    "index" INTEGER NOT NULL,
    "fixture" TEXT,
    "marker" TEXT NOT NULL,
    "runId" TEXT,
    "verifyRunId" TEXT,
    "categoryRunId" TEXT,
    "isOverdue" BOOLEAN NOT NULL DEFAULT false,
    "isInterrupted" BOOLEAN NOT NULL DEFAULT false,
    "task" TEXT,
    "verification" TEXT,
    "outcome" TEXT,
    "reason" TEXT,
    "output" TEXT,
    "category" TEXT,
    "evidence" TEXT,
    "detail" TEXT,
    "decidedBy" TEXT,
    "correctedByName" TEXT,
    "durationMs" REAL,
    "turns" REAL,
    "efficiency" REAL,
    "inputTokens" REAL,
    "outputTokens" REAL,
    "costUsd" REAL,
    "loggedUsd" REAL NOT NULL DEFAULT 0,
    "startedAt" DATETIME NOT NULL,
    "endedAt" DATETIME,

    PRIMARY KEY ("measurementId", "index"),
    CONSTRAINT "Trial_measurementId_fkey" FOREIGN KEY ("measurementId") REFERENCES "Measurement" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "TaskOutput" (
    "runId" TEXT NOT NULL PRIMARY KEY,
    "bodyJson" TEXT NOT NULL
);

CREATE TABLE "Provider" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "url" TEXT,
    "sealedKey" TEXT,
    "ceiling" INTEGER,
    "coolDownUntil" DATETIME,
    "lastTicket" INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE "ProviderTicket" (
    "provider" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "leaseUntil" DATETIME NOT NULL,

    PRIMARY KEY ("provider", "number")
);

CREATE TABLE "ModelAlias" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "model" TEXT NOT NULL
);

CREATE TABLE "ModelPrice" (
    "model" TEXT NOT NULL PRIMARY KEY,
    "input" REAL NOT NULL,
    "output" REAL NOT NULL,
    "cacheRead" REAL,
    "cacheWrite" REAL
);

CREATE TABLE "Optimization" (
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
    "maxCostUsd" REAL,
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "deciderName" TEXT,
    "adoptedByName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" DATETIME,
    "endedAt" DATETIME,
    "adoptedAt" DATETIME,
    "optionsJson" TEXT NOT NULL,
    "progressJson" TEXT NOT NULL
);

CREATE TABLE "Round" (
    "optimizationId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "iteration" INTEGER NOT NULL,
    "category" TEXT,
    "pattern" TEXT,
    "cause" TEXT,
    "fix" TEXT,
    "fixerRunId" TEXT,
    "baseCommit" TEXT NOT NULL,
    "commit" TEXT,
    "branch" TEXT,
    "beforeId" TEXT,
    "afterId" TEXT,
    "rejection" TEXT,
    "verdict" TEXT,
    "isKept" BOOLEAN NOT NULL DEFAULT false,
    "reason" TEXT,
    "startedAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" DATETIME,
    "diffJson" TEXT,

    PRIMARY KEY ("optimizationId", "number"),
    CONSTRAINT "Round_optimizationId_fkey" FOREIGN KEY ("optimizationId") REFERENCES "Optimization" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "OutsideReport" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "personId" TEXT NOT NULL,
    "ref" TEXT NOT NULL,
    "textJson" TEXT,
    "wakes" BOOLEAN NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "PermissionRequest" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "jobId" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "detail" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "deciderName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "deadline" DATETIME NOT NULL
);

CREATE TABLE "Project" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "slug" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "path" TEXT,
    "host" TEXT,
    "gitUrl" TEXT,
    "settingsJson" TEXT NOT NULL DEFAULT '{}',
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "WorkflowVersion" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "format" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "path" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "sourceJson" TEXT NOT NULL,
    CONSTRAINT "WorkflowVersion_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "Run" (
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
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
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

CREATE TABLE "RunResult" (
    "runId" TEXT NOT NULL PRIMARY KEY,
    "valueJson" TEXT NOT NULL,
    CONSTRAINT "RunResult_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "RunEvent" (
    "runId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "attempt" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "reason" TEXT,
    "actorName" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,

    PRIMARY KEY ("runId", "revision"),
    CONSTRAINT "RunEvent_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "AgentCall" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "runId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "firstAttempt" INTEGER NOT NULL,
    "lastAttempt" INTEGER NOT NULL,
    "revision" INTEGER NOT NULL,
    "label" TEXT NOT NULL,
    "hasOwnLabel" BOOLEAN NOT NULL DEFAULT false,
    "phase" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "model" TEXT,
    "isReused" BOOLEAN NOT NULL DEFAULT false,
    "releaseOrder" INTEGER,
    "spentTokens" REAL,
    "cause" TEXT,
    "category" TEXT,
    "error" TEXT,
    "tries" INTEGER NOT NULL DEFAULT 0,
    "waitingFor" TEXT,
    "waitingUntil" DATETIME,
    "waitedMs" REAL NOT NULL DEFAULT 0,
    "cancelledByName" TEXT,
    "branch" TEXT,
    "runtimeRef" TEXT,
    "turns" INTEGER NOT NULL DEFAULT 0,
    "efficientTurns" INTEGER NOT NULL DEFAULT 0,
    "inputTokens" REAL NOT NULL DEFAULT 0,
    "outputTokens" REAL NOT NULL DEFAULT 0,
    "cacheReadTokens" REAL NOT NULL DEFAULT 0,
    "cacheWriteTokens" REAL NOT NULL DEFAULT 0,
    "pricedCostUsd" REAL NOT NULL DEFAULT 0,
    "hasUnpricedUsage" BOOLEAN NOT NULL DEFAULT false,
    "queuedAt" DATETIME NOT NULL,
    "startedAt" DATETIME,
    "lastActivityAt" DATETIME,
    "endedAt" DATETIME,
    "requestJson" TEXT NOT NULL,
    "answerJson" TEXT,
    CONSTRAINT "AgentCall_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "AgentMessage" (
    "callId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "bodyJson" TEXT NOT NULL,

    PRIMARY KEY ("callId", "position"),
    CONSTRAINT "AgentMessage_callId_fkey" FOREIGN KEY ("callId") REFERENCES "AgentCall" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "RunStep" (
    "runId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "dueAt" DATETIME,
    "releaseOrder" INTEGER,
    "spentTokens" REAL,
    "error" TEXT,

    PRIMARY KEY ("runId", "key"),
    CONSTRAINT "RunStep_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "RunChild" (
    "runId" TEXT NOT NULL,
    "refJson" TEXT NOT NULL,
    "path" TEXT,
    "sourceJson" TEXT NOT NULL,

    PRIMARY KEY ("runId", "refJson"),
    CONSTRAINT "RunChild_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "LogLine" (
    "runId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "revision" INTEGER NOT NULL,
    "attempt" INTEGER NOT NULL,
    "level" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "textJson" TEXT NOT NULL,

    PRIMARY KEY ("runId", "position"),
    CONSTRAINT "LogLine_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "DailySpend" (
    "projectId" TEXT NOT NULL,
    "day" TEXT NOT NULL,
    "costUsd" REAL NOT NULL,

    PRIMARY KEY ("projectId", "day")
);

CREATE TABLE "Schedule" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "cron" TEXT NOT NULL,
    "timezone" TEXT NOT NULL,
    "nextAt" DATETIME,
    "followsLatest" BOOLEAN NOT NULL,
    "approvedHash" TEXT,
    "askingId" TEXT,
    "askingHash" TEXT,
    "driftJson" TEXT,
    "creatorId" TEXT NOT NULL,
    "creatorName" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "settingsJson" TEXT NOT NULL,
    "inputJson" TEXT NOT NULL
);

CREATE TABLE "Occurrence" (
    "scheduleId" TEXT NOT NULL,
    "dueAt" DATETIME NOT NULL,
    "outcome" TEXT NOT NULL,
    "reason" TEXT,
    "measurementId" TEXT,
    "missed" INTEGER NOT NULL DEFAULT 0,
    "actorName" TEXT,

    PRIMARY KEY ("scheduleId", "dueAt"),
    CONSTRAINT "Occurrence_scheduleId_fkey" FOREIGN KEY ("scheduleId") REFERENCES "Schedule" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "Session" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "model" TEXT,
    "runtime" TEXT NOT NULL DEFAULT 'builtin',
    "runtimeRef" TEXT,
    "access" TEXT NOT NULL DEFAULT 'read',
    "revision" INTEGER NOT NULL DEFAULT 0,
    "status" TEXT NOT NULL DEFAULT 'idle',
    "actorJson" TEXT NOT NULL,
    "callsInTurn" INTEGER NOT NULL DEFAULT 0,
    "unattendedTurns" INTEGER NOT NULL DEFAULT 0,
    "stoppedByName" TEXT,
    "waitingFor" TEXT,
    "waitingUntil" DATETIME,
    "draftJson" TEXT,
    "turns" INTEGER NOT NULL DEFAULT 0,
    "inputTokens" REAL NOT NULL DEFAULT 0,
    "outputTokens" REAL NOT NULL DEFAULT 0,
    "cacheReadTokens" REAL NOT NULL DEFAULT 0,
    "cacheWriteTokens" REAL NOT NULL DEFAULT 0,
    "pricedCostUsd" REAL NOT NULL DEFAULT 0,
    "hasUnpricedUsage" BOOLEAN NOT NULL DEFAULT false,
    "creatorName" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "activeAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "SessionEntry" (
    "sessionId" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "isQueued" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "bodyJson" TEXT NOT NULL,

    PRIMARY KEY ("sessionId", "id"),
    CONSTRAINT "SessionEntry_sessionId_fkey" FOREIGN KEY ("sessionId") REFERENCES "Session" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "Share" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "sealedToken" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "subjectId" TEXT NOT NULL,
    "baseId" TEXT,
    "hasDetails" BOOLEAN NOT NULL,
    "creatorName" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expiresAt" DATETIME NOT NULL
);

CREATE TABLE "User" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "role" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL
);

CREATE TABLE "SignInSession" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "userId" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "ipAddress" TEXT,
    "userAgent" TEXT,
    "expiresAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "SignInSession_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "SignInAccount" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "userId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "providerId" TEXT NOT NULL,
    "password" TEXT,
    "accessToken" TEXT,
    "refreshToken" TEXT,
    "idToken" TEXT,
    "accessTokenExpiresAt" DATETIME,
    "refreshTokenExpiresAt" DATETIME,
    "scope" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "SignInAccount_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "SignInVerification" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL
);

CREATE TABLE "AccessLink" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "email" TEXT,
    "createdById" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "ApiToken" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "ending" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "lastUsedAt" DATETIME,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "Webhook" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "projectId" TEXT,
    "origin" TEXT NOT NULL,
    "sealedUrl" TEXT NOT NULL,
    "sealedSecret" TEXT NOT NULL,
    "topicsJson" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "WebhookDelivery" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "webhookId" TEXT NOT NULL,
    "eventJson" TEXT NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'pending',
    "tries" INTEGER NOT NULL DEFAULT 0,
    "retryAt" DATETIME,
    "answer" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE "Worker" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "host" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "startedAt" DATETIME NOT NULL,
    "seenAt" DATETIME NOT NULL,
    "aliveUntil" DATETIME NOT NULL,
    "memoryBytes" REAL NOT NULL,
    "inngestApp" TEXT,
    "inngestUrl" TEXT,
    "tickedAt" DATETIME,
    "problem" TEXT
);

CREATE INDEX "AuditEntry_createdAt_idx" ON "AuditEntry"("createdAt");

CREATE INDEX "Job_state_leaseUntil_idx" ON "Job"("state", "leaseUntil");

CREATE INDEX "Measurement_projectId_workflow_createdAt_idx" ON "Measurement"("projectId", "workflow", "createdAt");

CREATE INDEX "Measurement_projectId_parentId_createdAt_idx" ON "Measurement"("projectId", "parentId", "createdAt");

CREATE INDEX "Measurement_recency_projectId_idx" ON "Measurement"("recency", "projectId");

CREATE INDEX "Measurement_status_projectId_idx" ON "Measurement"("status", "projectId");

CREATE INDEX "Measurement_parentId_idx" ON "Measurement"("parentId");

CREATE INDEX "Measurement_endedAt_idx" ON "Measurement"("endedAt");

CREATE INDEX "Measurement_sessionId_idx" ON "Measurement"("sessionId");

CREATE INDEX "Measurement_scheduleId_createdAt_idx" ON "Measurement"("scheduleId", "createdAt");

CREATE INDEX "Measurement_settles_idx" ON "Measurement"("settles");

CREATE INDEX "Optimization_projectId_workflow_createdAt_idx" ON "Optimization"("projectId", "workflow", "createdAt");

CREATE INDEX "Optimization_status_projectId_idx" ON "Optimization"("status", "projectId");

CREATE INDEX "OutsideReport_personId_createdAt_idx" ON "OutsideReport"("personId", "createdAt");

CREATE INDEX "PermissionRequest_status_deadline_idx" ON "PermissionRequest"("status", "deadline");

CREATE UNIQUE INDEX "Project_slug_key" ON "Project"("slug");

CREATE UNIQUE INDEX "Project_host_path_key" ON "Project"("host", "path");

CREATE INDEX "WorkflowVersion_projectId_name_createdAt_idx" ON "WorkflowVersion"("projectId", "name", "createdAt");

CREATE UNIQUE INDEX "WorkflowVersion_projectId_hash_key" ON "WorkflowVersion"("projectId", "hash");

CREATE INDEX "Run_projectId_parentId_createdAt_idx" ON "Run"("projectId", "parentId", "createdAt");

CREATE INDEX "Run_projectId_workflow_createdAt_idx" ON "Run"("projectId", "workflow", "createdAt");

CREATE INDEX "Run_status_projectId_idx" ON "Run"("status", "projectId");

CREATE INDEX "Run_sessionId_idx" ON "Run"("sessionId");

CREATE INDEX "Run_parentId_idx" ON "Run"("parentId");

CREATE INDEX "AgentCall_runId_revision_idx" ON "AgentCall"("runId", "revision");

CREATE INDEX "AgentCall_category_runId_idx" ON "AgentCall"("category", "runId");

CREATE INDEX "Schedule_projectId_workflow_idx" ON "Schedule"("projectId", "workflow");

CREATE INDEX "Schedule_nextAt_idx" ON "Schedule"("nextAt");

CREATE INDEX "Session_projectId_activeAt_idx" ON "Session"("projectId", "activeAt");

CREATE INDEX "SessionEntry_sessionId_position_idx" ON "SessionEntry"("sessionId", "position");

CREATE UNIQUE INDEX "Share_hash_key" ON "Share"("hash");

CREATE INDEX "Share_subjectId_idx" ON "Share"("subjectId");

CREATE INDEX "Share_expiresAt_idx" ON "Share"("expiresAt");

CREATE UNIQUE INDEX "User_email_key" ON "User"("email");

CREATE UNIQUE INDEX "SignInSession_token_key" ON "SignInSession"("token");

CREATE INDEX "SignInSession_userId_idx" ON "SignInSession"("userId");

CREATE INDEX "SignInAccount_userId_idx" ON "SignInAccount"("userId");

CREATE UNIQUE INDEX "AccessLink_hash_key" ON "AccessLink"("hash");

CREATE UNIQUE INDEX "ApiToken_hash_key" ON "ApiToken"("hash");

CREATE INDEX "WebhookDelivery_webhookId_createdAt_idx" ON "WebhookDelivery"("webhookId", "createdAt");

CREATE INDEX "WebhookDelivery_status_retryAt_idx" ON "WebhookDelivery"("status", "retryAt");

CREATE INDEX "WebhookDelivery_createdAt_idx" ON "WebhookDelivery"("createdAt");
