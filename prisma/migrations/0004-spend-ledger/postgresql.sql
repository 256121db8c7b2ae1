CREATE TABLE "Spend" (
    "workId" TEXT NOT NULL,
    "day" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "personId" TEXT NOT NULL,
    "personName" TEXT NOT NULL,
    "projectId" TEXT NOT NULL,
    "parentId" TEXT,
    "workflow" TEXT NOT NULL,
    "calls" INTEGER NOT NULL DEFAULT 0,
    "unpricedCalls" INTEGER NOT NULL DEFAULT 0,
    "inputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "outputTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheReadTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cacheWriteTokens" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "costUsd" DOUBLE PRECISION NOT NULL DEFAULT 0,

    CONSTRAINT "Spend_pkey" PRIMARY KEY ("workId","day","source","model","personId")
);

CREATE TABLE "Reservation" (
    "jobId" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,
    "projectId" TEXT NOT NULL,
    "parentId" TEXT,
    "amountUsd" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Reservation_pkey" PRIMARY KEY ("jobId")
);

CREATE INDEX "Spend_projectId_day_costUsd_idx" ON "Spend"("projectId", "day", "costUsd");

CREATE INDEX "Spend_projectId_workflow_day_idx" ON "Spend"("projectId", "workflow", "day");

CREATE INDEX "Spend_parentId_costUsd_idx" ON "Spend"("parentId", "costUsd");

CREATE INDEX "Reservation_projectId_idx" ON "Reservation"("projectId");

-- Each agent's and each command's cost, on the day of its last activity. A command has no model.
INSERT INTO "Spend" ("workId", "day", "source", "model", "personId", "personName", "projectId", "parentId", "workflow",
    "calls", "unpricedCalls", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "costUsd")
SELECT r."id",
    to_char(COALESCE(c."lastActivityAt", c."endedAt", c."queuedAt"), 'YYYY-MM-DD'),
    CASE WHEN c."model" IS NULL THEN 'reported' ELSE 'agent' END,
    COALESCE(split_part(c."model", '#', 1), ''),
    COALESCE(o."proposerId", m."proposerId", r."proposerId"),
    COALESCE(o."proposerName", m."proposerName", r."proposerName"),
    r."projectId", r."parentId", COALESCE(o."workflow", m."workflow", r."workflow"),
    SUM(CASE WHEN c."model" IS NULL THEN 1 ELSE c."turns" END),
    SUM(CASE WHEN c."model" IS NOT NULL AND c."hasUnpricedUsage" THEN c."turns" ELSE 0 END),
    SUM(c."inputTokens"), SUM(c."outputTokens"), SUM(c."cacheReadTokens"), SUM(c."cacheWriteTokens"),
    SUM(c."pricedCostUsd")
FROM "AgentCall" c
JOIN "Run" r ON r."id" = c."runId"
LEFT JOIN "Measurement" m ON m."id" = r."parentId"
LEFT JOIN "Optimization" o ON o."id" = COALESCE(m."parentId", r."parentId")
WHERE c."pricedCostUsd" > 0 OR (c."model" IS NOT NULL AND c."turns" > 0)
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9;

-- What scripts logged in their trials, and what commands reported in trials whose runs have been erased.
INSERT INTO "Spend" ("workId", "day", "source", "model", "personId", "personName", "projectId", "parentId", "workflow", "calls", "costUsd")
SELECT COALESCE(t."runId", m."id"), to_char(COALESCE(t."endedAt", t."startedAt"), 'YYYY-MM-DD'), 'reported', '',
    COALESCE(o."proposerId", m."proposerId"), COALESCE(o."proposerName", m."proposerName"),
    m."projectId", m."id", m."workflow", COUNT(*),
    SUM(CASE WHEN t."loggedUsd" > 0 THEN t."loggedUsd" ELSE t."costUsd" END)
FROM "Trial" t
JOIN "Measurement" m ON m."id" = t."measurementId"
LEFT JOIN "Optimization" o ON o."id" = m."parentId"
WHERE t."loggedUsd" > 0
    OR (t."costUsd" > 0 AND m."variant" IS NULL AND m."versionId" IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM "Run" r WHERE r."parentId" = m."id"))
GROUP BY 1, 2, 5, 6, 7, 8, 9;

-- The rest of a measurement's total: its agents, where their runs have been erased.
INSERT INTO "Spend" ("workId", "day", "source", "model", "personId", "personName", "projectId", "parentId", "workflow", "costUsd")
SELECT m."id", to_char(COALESCE(m."endedAt", m."createdAt"), 'YYYY-MM-DD'), 'unitemized', '',
    COALESCE(o."proposerId", m."proposerId"), COALESCE(o."proposerName", m."proposerName"),
    m."projectId", m."id", m."workflow", ROUND((m."spentUsd" - COALESCE(s."costUsd", 0))::numeric, 10)
FROM "Measurement" m
LEFT JOIN "Optimization" o ON o."id" = m."parentId"
LEFT JOIN (SELECT "parentId", SUM("costUsd") AS "costUsd" FROM "Spend" GROUP BY 1) s ON s."parentId" = m."id"
WHERE m."spentUsd" - COALESCE(s."costUsd", 0) > 0.000000001;

-- The rest of each day's total: chats and erased runs. Those totals never held what was reported.
-- Where an agent worked past midnight, one day's rest is negative, which leaves both days' totals as they were.
INSERT INTO "Spend" ("workId", "day", "source", "model", "personId", "personName", "projectId", "parentId", "workflow", "costUsd")
SELECT "projectId", "day", 'unitemized', '', '', '', "projectId", NULL, '', ROUND((SUM("costUsd"))::numeric, 10)
FROM (
    SELECT "projectId", "day", "costUsd" FROM "DailySpend"
    UNION ALL
    SELECT "projectId", "day", -"costUsd" FROM "Spend" WHERE "source" <> 'reported'
) AS parts
GROUP BY "projectId", "day"
HAVING ABS(SUM("costUsd")) > 0.000000001;

DROP TABLE "DailySpend";

ALTER TABLE "Trial" DROP COLUMN "loggedUsd";
