import { handleAuth } from "@/server/api/handle-auth";
import { mount } from "@/server/api/mount";

export const POST = mount(handleAuth);
