import type { Driver } from "@/worker/drivers/driver";

export const measurementDriver: Driver = { drive: () => Promise.resolve("done"), giveUp: () => Promise.resolve() };
