CREATE TABLE "ModelLimit" (
    "model" TEXT NOT NULL,
    "contextTokens" INTEGER,
    "maxOutputTokens" INTEGER,

    CONSTRAINT "ModelLimit_pkey" PRIMARY KEY ("model")
);
