ALTER TABLE "Measurement" ADD COLUMN "coproposerIds" TEXT;

ALTER TABLE "Optimization" ADD COLUMN "coproposerIds" TEXT;
ALTER TABLE "Optimization" ADD COLUMN "fixesCommit" TEXT;

ALTER TABLE "Round" ADD COLUMN "caution" TEXT;
ALTER TABLE "Round" ADD COLUMN "rejectedByName" TEXT;

ALTER TABLE "Run" ADD COLUMN "coproposerIds" TEXT;

ALTER TABLE "Schedule" ADD COLUMN "alertedAt" DATETIME;
ALTER TABLE "Schedule" ADD COLUMN "problem" TEXT;

ALTER TABLE "Session" ADD COLUMN "coauthorsJson" TEXT;
ALTER TABLE "Session" ADD COLUMN "cutShortAt" DATETIME;

ALTER TABLE "Share" ADD COLUMN "creatorId" TEXT;

CREATE TABLE "new_Webhook" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL DEFAULT '',
    "projectId" TEXT,
    "origin" TEXT NOT NULL,
    "sealedUrl" TEXT NOT NULL,
    "sealedSecret" TEXT NOT NULL,
    "topicsJson" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "new_Webhook" ("createdAt", "id", "origin", "projectId", "sealedSecret", "sealedUrl", "topicsJson") SELECT "createdAt", "id", "origin", "projectId", "sealedSecret", "sealedUrl", "topicsJson" FROM "Webhook";
DROP TABLE "Webhook";
ALTER TABLE "new_Webhook" RENAME TO "Webhook";

UPDATE "Webhook" SET "name" = 'Webhook ' || (
    SELECT COUNT(*) FROM "Webhook" AS earlier
    WHERE earlier."createdAt" < "Webhook"."createdAt"
        OR (earlier."createdAt" = "Webhook"."createdAt" AND earlier."id" <= "Webhook"."id")
);

-- The audit trail knows who made each link, and who has been removed since.
UPDATE "Share" SET "creatorId" = (
    SELECT entry."actorId" FROM "AuditEntry" AS entry
    WHERE entry."action" = 'share.create' AND entry."subjectId" = "Share"."subjectId"
        AND entry."actorName" = "Share"."creatorName" AND entry."createdAt" <= "Share"."createdAt"
    ORDER BY entry."createdAt" DESC LIMIT 1
);
DELETE FROM "Share" WHERE "creatorId" IN (SELECT "subjectId" FROM "AuditEntry" WHERE "action" = 'member.remove');

UPDATE "Schedule" SET "problem" = (
    SELECT CASE WHEN ended."figuresJson" LIKE '%"successRate":null%' AND COALESCE(ended."stoppedFor", '') <> 'person'
        THEN 'Its last measurement verified no trial. ' || COALESCE(ended."reason", 'Check its verifier.') END
    FROM "Measurement" AS ended
    WHERE ended."scheduleId" = "Schedule"."id" AND ended."status" IN ('completed', 'failed', 'stopped')
    ORDER BY ended."createdAt" DESC LIMIT 1
);

-- Only a schedule that could not start has been announced.
UPDATE "Schedule" SET ("problem", "alertedAt") = (
    SELECT 'It could not start. ' || COALESCE(fired."reason", ''), fired."dueAt" FROM "Occurrence" AS fired
    WHERE fired."scheduleId" = "Schedule"."id" ORDER BY fired."dueAt" DESC LIMIT 1
) WHERE 'failed' = (
    SELECT fired."outcome" FROM "Occurrence" AS fired
    WHERE fired."scheduleId" = "Schedule"."id" ORDER BY fired."dueAt" DESC LIMIT 1
);
