import { handleShare } from "@/server/api/handle-share";
import { mount } from "@/server/api/mount";

export const GET = mount(handleShare);
