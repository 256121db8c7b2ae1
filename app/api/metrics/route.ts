import { handleMetrics } from "@/server/api/handle-metrics";
import { mount } from "@/server/api/mount";

export const GET = mount(handleMetrics);
