ALTER TABLE "Optimization" ADD COLUMN     "defaultFor" TEXT,
ADD COLUMN     "provenJson" TEXT,
ADD COLUMN     "searchesModels" BOOLEAN NOT NULL DEFAULT false;

CREATE INDEX "Optimization_projectId_defaultFor_idx" ON "Optimization"("projectId", "defaultFor");
