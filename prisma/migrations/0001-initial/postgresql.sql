CREATE TABLE "AuditEntry" (
    "id" TEXT NOT NULL,
    "actorId" TEXT NOT NULL,
    "actorName" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "projectId" TEXT,
    "subjectId" TEXT,
    "detail" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "AuditEntry_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Setting" (
    "key" TEXT NOT NULL,
    "valueJson" TEXT NOT NULL,

    CONSTRAINT "Setting_pkey" PRIMARY KEY ("key")
);

CREATE TABLE "Job" (
    "id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "host" TEXT,
    "holder" TEXT,
    "assignee" TEXT,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "wakes" INTEGER NOT NULL DEFAULT 0,
    "leaseUntil" TIMESTAMP(3) NOT NULL,
    "faults" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Job_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Measurement" (
    "id" TEXT NOT NULL,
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
    "maxCostUsd" DOUBLE PRECISION,
    "setupRunId" TEXT,
    "setupLeftRunning" BOOLEAN NOT NULL DEFAULT false,
    "snapshot" TEXT,
    "filesHash" TEXT,
    "spentUsd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "figuresJson" TEXT NOT NULL,
    "recency" INTEGER,
    "baselineAt" TIMESTAMP(3),
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "deciderName" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" TIMESTAMP(3),
    "endedAt" TIMESTAMP(3),
    "settingsJson" TEXT NOT NULL,
    "inputJson" TEXT,

    CONSTRAINT "Measurement_pkey" PRIMARY KEY ("id")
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
    "durationMs" DOUBLE PRECISION,
    "turns" DOUBLE PRECISION,
    "efficiency" DOUBLE PRECISION,
    "inputTokens" DOUBLE PRECISION,
    "outputTokens" DOUBLE PRECISION,
    "costUsd" DOUBLE PRECISION,
    "loggedUsd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "startedAt" TIMESTAMP(3) NOT NULL,
    "endedAt" TIMESTAMP(3),

    CONSTRAINT "Trial_pkey" PRIMARY KEY ("measurementId","index")
);

CREATE TABLE "TaskOutput" (
    "runId" TEXT NOT NULL,
    "bodyJson" TEXT NOT NULL,

    CONSTRAINT "TaskOutput_pkey" PRIMARY KEY ("runId")
);

CREATE TABLE "Provider" (
    "name" TEXT NOT NULL,
    "url" TEXT,
    "sealedKey" TEXT,
    "ceiling" INTEGER,
    "coolDownUntil" TIMESTAMP(3),
    "lastTicket" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Provider_pkey" PRIMARY KEY ("name")
);

CREATE TABLE "ProviderTicket" (
    "provider" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "leaseUntil" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "ProviderTicket_pkey" PRIMARY KEY ("provider","number")
);

CREATE TABLE "ModelAlias" (
    "name" TEXT NOT NULL,
    "model" TEXT NOT NULL,

    CONSTRAINT "ModelAlias_pkey" PRIMARY KEY ("name")
);

CREATE TABLE "ModelPrice" (
    "model" TEXT NOT NULL,
    "input" DOUBLE PRECISION NOT NULL,
    "output" DOUBLE PRECISION NOT NULL,
    "cacheRead" DOUBLE PRECISION,
    "cacheWrite" DOUBLE PRECISION,

    CONSTRAINT "ModelPrice_pkey" PRIMARY KEY ("model")
);

CREATE TABLE "Optimization" (
    "id" TEXT NOT NULL,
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
    "maxCostUsd" DOUBLE PRECISION,
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "deciderName" TEXT,
    "adoptedByName" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" TIMESTAMP(3),
    "endedAt" TIMESTAMP(3),
    "adoptedAt" TIMESTAMP(3),
    "optionsJson" TEXT NOT NULL,
    "progressJson" TEXT NOT NULL,

    CONSTRAINT "Optimization_pkey" PRIMARY KEY ("id")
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
    "startedAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMP(3),
    "diffJson" TEXT,

    CONSTRAINT "Round_pkey" PRIMARY KEY ("optimizationId","number")
);

CREATE TABLE "OutsideReport" (
    "id" TEXT NOT NULL,
    "personId" TEXT NOT NULL,
    "ref" TEXT NOT NULL,
    "textJson" TEXT,
    "wakes" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "OutsideReport_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "PermissionRequest" (
    "id" TEXT NOT NULL,
    "jobId" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "detail" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "deciderName" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "deadline" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "PermissionRequest_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Project" (
    "id" TEXT NOT NULL,
    "slug" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "path" TEXT,
    "host" TEXT,
    "gitUrl" TEXT,
    "settingsJson" TEXT NOT NULL DEFAULT '{}',
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Project_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "WorkflowVersion" (
    "id" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "format" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "path" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "sourceJson" TEXT NOT NULL,

    CONSTRAINT "WorkflowVersion_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Run" (
    "id" TEXT NOT NULL,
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
    "maxCostUsd" DOUBLE PRECISION,
    "phase" TEXT,
    "agentsTotal" INTEGER NOT NULL DEFAULT 0,
    "agentsAnswered" INTEGER NOT NULL DEFAULT 0,
    "agentsFailed" INTEGER NOT NULL DEFAULT 0,
    "agentsReused" INTEGER NOT NULL DEFAULT 0,
    "agentsStarted" INTEGER NOT NULL DEFAULT 0,
    "turns" INTEGER NOT NULL DEFAULT 0,
    "inputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "outputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheReadTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheWriteTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "pricedCostUsd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "hasUnpricedUsage" BOOLEAN NOT NULL DEFAULT false,
    "proposerId" TEXT NOT NULL,
    "proposerName" TEXT NOT NULL,
    "deciderName" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "startedAt" TIMESTAMP(3),
    "endedAt" TIMESTAMP(3),
    "deletedAt" TIMESTAMP(3),
    "errorJson" TEXT,
    "settingsJson" TEXT NOT NULL,
    "argsJson" TEXT,

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "RunResult" (
    "runId" TEXT NOT NULL,
    "valueJson" TEXT NOT NULL,

    CONSTRAINT "RunResult_pkey" PRIMARY KEY ("runId")
);

CREATE TABLE "RunEvent" (
    "runId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "attempt" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "reason" TEXT,
    "actorName" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "RunEvent_pkey" PRIMARY KEY ("runId","revision")
);

CREATE TABLE "AgentCall" (
    "id" TEXT NOT NULL,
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
    "spentTokens" DOUBLE PRECISION,
    "cause" TEXT,
    "category" TEXT,
    "error" TEXT,
    "tries" INTEGER NOT NULL DEFAULT 0,
    "waitingFor" TEXT,
    "waitingUntil" TIMESTAMP(3),
    "waitedMs" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cancelledByName" TEXT,
    "branch" TEXT,
    "runtimeRef" TEXT,
    "turns" INTEGER NOT NULL DEFAULT 0,
    "efficientTurns" INTEGER NOT NULL DEFAULT 0,
    "inputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "outputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheReadTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheWriteTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "pricedCostUsd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "hasUnpricedUsage" BOOLEAN NOT NULL DEFAULT false,
    "queuedAt" TIMESTAMP(3) NOT NULL,
    "startedAt" TIMESTAMP(3),
    "lastActivityAt" TIMESTAMP(3),
    "endedAt" TIMESTAMP(3),
    "requestJson" TEXT NOT NULL,
    "answerJson" TEXT,

    CONSTRAINT "AgentCall_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "AgentMessage" (
    "callId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "bodyJson" TEXT NOT NULL,

    CONSTRAINT "AgentMessage_pkey" PRIMARY KEY ("callId","position")
);

CREATE TABLE "RunStep" (
    "runId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "dueAt" TIMESTAMP(3),
    "releaseOrder" INTEGER,
    "spentTokens" DOUBLE PRECISION,
    "error" TEXT,

    CONSTRAINT "RunStep_pkey" PRIMARY KEY ("runId","key")
);

CREATE TABLE "RunChild" (
    "runId" TEXT NOT NULL,
    "refJson" TEXT NOT NULL,
    "path" TEXT,
    "sourceJson" TEXT NOT NULL,

    CONSTRAINT "RunChild_pkey" PRIMARY KEY ("runId","refJson")
);

CREATE TABLE "LogLine" (
    "runId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "revision" INTEGER NOT NULL,
    "attempt" INTEGER NOT NULL,
    "level" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "textJson" TEXT NOT NULL,

    CONSTRAINT "LogLine_pkey" PRIMARY KEY ("runId","position")
);

CREATE TABLE "DailySpend" (
    "projectId" TEXT NOT NULL,
    "day" TEXT NOT NULL,
    "costUsd" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "DailySpend_pkey" PRIMARY KEY ("projectId","day")
);

CREATE TABLE "Schedule" (
    "id" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "cron" TEXT NOT NULL,
    "timezone" TEXT NOT NULL,
    "nextAt" TIMESTAMP(3),
    "followsLatest" BOOLEAN NOT NULL,
    "approvedHash" TEXT,
    "askingId" TEXT,
    "askingHash" TEXT,
    "driftJson" TEXT,
    "creatorId" TEXT NOT NULL,
    "creatorName" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "settingsJson" TEXT NOT NULL,
    "inputJson" TEXT NOT NULL,

    CONSTRAINT "Schedule_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Occurrence" (
    "scheduleId" TEXT NOT NULL,
    "dueAt" TIMESTAMP(3) NOT NULL,
    "outcome" TEXT NOT NULL,
    "reason" TEXT,
    "measurementId" TEXT,
    "missed" INTEGER NOT NULL DEFAULT 0,
    "actorName" TEXT,

    CONSTRAINT "Occurrence_pkey" PRIMARY KEY ("scheduleId","dueAt")
);

CREATE TABLE "Session" (
    "id" TEXT NOT NULL,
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
    "waitingUntil" TIMESTAMP(3),
    "draftJson" TEXT,
    "turns" INTEGER NOT NULL DEFAULT 0,
    "inputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "outputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheReadTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheWriteTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "pricedCostUsd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "hasUnpricedUsage" BOOLEAN NOT NULL DEFAULT false,
    "creatorName" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "activeAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "SessionEntry" (
    "sessionId" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "isQueued" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "bodyJson" TEXT NOT NULL,

    CONSTRAINT "SessionEntry_pkey" PRIMARY KEY ("sessionId","id")
);

CREATE TABLE "Share" (
    "id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "sealedToken" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "subjectId" TEXT NOT NULL,
    "baseId" TEXT,
    "hasDetails" BOOLEAN NOT NULL,
    "creatorName" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Share_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "User" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "role" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "User_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "SignInSession" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "ipAddress" TEXT,
    "userAgent" TEXT,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "SignInSession_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "SignInAccount" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "providerId" TEXT NOT NULL,
    "password" TEXT,
    "accessToken" TEXT,
    "refreshToken" TEXT,
    "idToken" TEXT,
    "accessTokenExpiresAt" TIMESTAMP(3),
    "refreshTokenExpiresAt" TIMESTAMP(3),
    "scope" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "SignInAccount_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "SignInVerification" (
    "id" TEXT NOT NULL,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "SignInVerification_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "AccessLink" (
    "id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "email" TEXT,
    "createdById" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "AccessLink_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "ApiToken" (
    "id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "ending" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "lastUsedAt" TIMESTAMP(3),
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ApiToken_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Webhook" (
    "id" TEXT NOT NULL,
    "projectId" TEXT,
    "origin" TEXT NOT NULL,
    "sealedUrl" TEXT NOT NULL,
    "sealedSecret" TEXT NOT NULL,
    "topicsJson" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Webhook_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "WebhookDelivery" (
    "id" TEXT NOT NULL,
    "webhookId" TEXT NOT NULL,
    "eventJson" TEXT NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'pending',
    "tries" INTEGER NOT NULL DEFAULT 0,
    "retryAt" TIMESTAMP(3),
    "answer" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "WebhookDelivery_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Worker" (
    "id" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "startedAt" TIMESTAMP(3) NOT NULL,
    "seenAt" TIMESTAMP(3) NOT NULL,
    "aliveUntil" TIMESTAMP(3) NOT NULL,
    "memoryBytes" DOUBLE PRECISION NOT NULL,
    "inngestApp" TEXT,
    "inngestUrl" TEXT,
    "tickedAt" TIMESTAMP(3),
    "problem" TEXT,

    CONSTRAINT "Worker_pkey" PRIMARY KEY ("id")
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

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_measurementId_fkey" FOREIGN KEY ("measurementId") REFERENCES "Measurement"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Round" ADD CONSTRAINT "Round_optimizationId_fkey" FOREIGN KEY ("optimizationId") REFERENCES "Optimization"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "WorkflowVersion" ADD CONSTRAINT "WorkflowVersion_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_versionId_fkey" FOREIGN KEY ("versionId") REFERENCES "WorkflowVersion"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RunResult" ADD CONSTRAINT "RunResult_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RunEvent" ADD CONSTRAINT "RunEvent_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AgentCall" ADD CONSTRAINT "AgentCall_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AgentMessage" ADD CONSTRAINT "AgentMessage_callId_fkey" FOREIGN KEY ("callId") REFERENCES "AgentCall"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RunStep" ADD CONSTRAINT "RunStep_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RunChild" ADD CONSTRAINT "RunChild_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "LogLine" ADD CONSTRAINT "LogLine_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Occurrence" ADD CONSTRAINT "Occurrence_scheduleId_fkey" FOREIGN KEY ("scheduleId") REFERENCES "Schedule"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SessionEntry" ADD CONSTRAINT "SessionEntry_sessionId_fkey" FOREIGN KEY ("sessionId") REFERENCES "Session"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SignInSession" ADD CONSTRAINT "SignInSession_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SignInAccount" ADD CONSTRAINT "SignInAccount_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;
