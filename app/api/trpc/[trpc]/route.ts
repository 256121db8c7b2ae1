import { handleTrpc } from "@/server/api/handle-trpc";
import { mount } from "@/server/api/mount";

export const POST = mount(handleTrpc);
export const GET = POST;
