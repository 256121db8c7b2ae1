CREATE TABLE "ModelLimit" (
    "model" TEXT NOT NULL PRIMARY KEY,
    "contextTokens" INTEGER,
    "maxOutputTokens" INTEGER
);
