ALTER TABLE "Run" ADD COLUMN     "fromRunId" TEXT,
ADD COLUMN     "hasUnpricedSavings" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "savedUsd" DOUBLE PRECISION NOT NULL DEFAULT 0;

ALTER TABLE "AgentCall" ADD COLUMN     "changesJson" TEXT,
ADD COLUMN     "originCallId" TEXT,
ADD COLUMN     "originRunId" TEXT,
ADD COLUMN     "savedUsd" DOUBLE PRECISION,
ADD COLUMN     "seenJson" TEXT,
ADD COLUMN     "whyRan" TEXT;

CREATE INDEX "AgentCall_key_endedAt_idx" ON "AgentCall"("key", "endedAt");
