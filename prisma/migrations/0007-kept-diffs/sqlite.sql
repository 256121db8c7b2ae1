CREATE TABLE "KeptDiff" (
    "runId" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "diffJson" TEXT NOT NULL,

    PRIMARY KEY ("runId", "branch"),
    CONSTRAINT "KeptDiff_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);
