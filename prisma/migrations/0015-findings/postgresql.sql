ALTER TABLE "Run" ADD COLUMN     "findingsJson" TEXT;

CREATE TABLE "RunFindings" (
    "runId" TEXT NOT NULL,
    "series" TEXT NOT NULL,
    "previousRunId" TEXT,
    "listJson" TEXT NOT NULL,
    "codeJson" TEXT NOT NULL,

    CONSTRAINT "RunFindings_pkey" PRIMARY KEY ("runId")
);

CREATE TABLE "Dismissal" (
    "projectId" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "findingId" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "actorName" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "traitsJson" TEXT NOT NULL,

    CONSTRAINT "Dismissal_pkey" PRIMARY KEY ("projectId","workflow","findingId")
);

CREATE INDEX "RunFindings_series_idx" ON "RunFindings"("series");

ALTER TABLE "RunFindings" ADD CONSTRAINT "RunFindings_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "Dismissal" ADD CONSTRAINT "Dismissal_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE CASCADE ON UPDATE CASCADE;
