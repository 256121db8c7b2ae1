import type { Driver } from "@/worker/drivers/driver";

export const sessionDriver: Driver = { drive: () => Promise.resolve("done"), giveUp: () => Promise.resolve() };
