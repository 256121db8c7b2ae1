ALTER TABLE "AgentCall" ADD COLUMN "retriedByName" TEXT;
ALTER TABLE "AgentCall" ADD COLUMN "steeredByName" TEXT;

CREATE TABLE "Steering" (
    "runId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "callId" TEXT NOT NULL,
    "byName" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "textJson" TEXT NOT NULL,

    PRIMARY KEY ("runId", "number"),
    CONSTRAINT "Steering_callId_fkey" FOREIGN KEY ("callId") REFERENCES "AgentCall" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE INDEX "Steering_callId_idx" ON "Steering"("callId");
