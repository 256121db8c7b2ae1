ALTER TABLE "AgentCall" ADD COLUMN     "retriedByName" TEXT,
ADD COLUMN     "steeredByName" TEXT;

CREATE TABLE "Steering" (
    "runId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "callId" TEXT NOT NULL,
    "byName" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "textJson" TEXT NOT NULL,

    CONSTRAINT "Steering_pkey" PRIMARY KEY ("runId","number")
);

CREATE INDEX "Steering_callId_idx" ON "Steering"("callId");

ALTER TABLE "Steering" ADD CONSTRAINT "Steering_callId_fkey" FOREIGN KEY ("callId") REFERENCES "AgentCall"("id") ON DELETE CASCADE ON UPDATE CASCADE;
