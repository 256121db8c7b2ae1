ALTER TABLE "Reservation" ADD COLUMN "personId" TEXT;

CREATE TABLE "Saving" (
    "workId" TEXT NOT NULL,
    "day" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "personId" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "answers" INTEGER NOT NULL,
    "unpricedAnswers" INTEGER NOT NULL,
    "savedUsd" REAL NOT NULL,

    PRIMARY KEY ("workId", "day", "model")
);

CREATE TABLE "Budget" (
    "subjectId" TEXT NOT NULL PRIMARY KEY,
    "scope" TEXT NOT NULL,
    "monthlyUsd" REAL NOT NULL,
    "warnAtPercent" INTEGER NOT NULL,
    "alertedPercent" INTEGER NOT NULL DEFAULT 0,
    "alertedMonth" TEXT NOT NULL DEFAULT ''
);

CREATE INDEX "Saving_day_idx" ON "Saving"("day");

CREATE INDEX "Spend_personId_day_costUsd_idx" ON "Spend"("personId", "day", "costUsd");

INSERT INTO "Saving" (
    "workId", "day", "model", "personId", "projectId", "workflow", "answers", "unpricedAnswers", "savedUsd")
SELECT r."id",
    substr(COALESCE(c."endedAt", c."queuedAt"), 1, 10),
    COALESCE(substr(c."model", 1, instr(c."model" || '#', '#') - 1), ''),
    r."proposerId", r."projectId", r."workflow", COUNT(*), COUNT(*) - COUNT(c."savedUsd"), COALESCE(SUM(c."savedUsd"), 0)
FROM "Run" r JOIN "AgentCall" c ON c."runId" = r."id"
WHERE c."originCallId" IS NOT NULL AND c."lastAttempt" >= r."attempt" AND NOT r."dryRun"
GROUP BY 1, 2, 3, 4, 5, 6;
