ALTER TABLE "Run" ADD COLUMN     "quotaWaitJson" TEXT;
