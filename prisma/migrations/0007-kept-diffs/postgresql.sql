CREATE TABLE "KeptDiff" (
    "runId" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "diffJson" TEXT NOT NULL,

    CONSTRAINT "KeptDiff_pkey" PRIMARY KEY ("runId","branch")
);

ALTER TABLE "KeptDiff" ADD CONSTRAINT "KeptDiff_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;
