ALTER TABLE "Run" ADD COLUMN     "refName" TEXT;

CREATE TABLE "RunWorktree" (
    "runId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "branch" TEXT NOT NULL,

    CONSTRAINT "RunWorktree_pkey" PRIMARY KEY ("runId","name")
);

ALTER TABLE "RunWorktree" ADD CONSTRAINT "RunWorktree_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;
