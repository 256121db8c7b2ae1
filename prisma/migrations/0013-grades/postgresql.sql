ALTER TABLE "Trial" ADD COLUMN     "changesJson" TEXT,
ADD COLUMN     "gradesJson" TEXT,
ADD COLUMN     "isReviewed" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "isUnsure" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "judgeRunId" TEXT,
ADD COLUMN     "score" DOUBLE PRECISION;
UPDATE "Trial" SET "isUnsure" = true WHERE "category" = 'UNKNOWN' AND "decidedBy" = 'built-in-rule';
