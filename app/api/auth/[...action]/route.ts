import { handleAuth } from "@/server/api/handle-auth";
import { mount } from "@/server/api/mount";

export const GET = mount(handleAuth);
export const POST = mount(handleAuth);
