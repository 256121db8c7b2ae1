import { handleMcp } from "@/server/api/mcp-http";
import { mount } from "@/server/api/mount";

export const POST = mount(handleMcp);
export const GET = POST;
export const DELETE = POST;
