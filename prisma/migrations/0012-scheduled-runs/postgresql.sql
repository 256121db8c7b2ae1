ALTER TABLE "Run" ADD COLUMN     "scheduleId" TEXT;

ALTER TABLE "Schedule" ADD COLUMN     "findingsRunId" TEXT,
ADD COLUMN     "kind" TEXT NOT NULL DEFAULT 'measurement';

ALTER TABLE "Occurrence" ADD COLUMN     "runId" TEXT;

CREATE TABLE "IdempotencyKey" (
    "personId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "requestHash" TEXT NOT NULL,
    "workId" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "IdempotencyKey_pkey" PRIMARY KEY ("personId","key")
);

CREATE INDEX "IdempotencyKey_createdAt_idx" ON "IdempotencyKey"("createdAt");

CREATE INDEX "Run_scheduleId_idx" ON "Run"("scheduleId");
