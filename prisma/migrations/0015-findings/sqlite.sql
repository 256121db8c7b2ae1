ALTER TABLE "Run" ADD COLUMN "findingsJson" TEXT;

CREATE TABLE "RunFindings" (
    "runId" TEXT NOT NULL PRIMARY KEY,
    "series" TEXT NOT NULL,
    "previousRunId" TEXT,
    "listJson" TEXT NOT NULL,
    "codeJson" TEXT NOT NULL,
    CONSTRAINT "RunFindings_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE "Dismissal" (
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "findingId" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "actorName" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "traitsJson" TEXT NOT NULL,

    PRIMARY KEY ("projectId", "workflow", "findingId"),
    CONSTRAINT "Dismissal_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE INDEX "RunFindings_series_idx" ON "RunFindings"("series");
