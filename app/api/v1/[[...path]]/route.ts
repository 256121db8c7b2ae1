import { mount } from "@/server/api/mount";
import { handleRest } from "@/server/api/rest/handle-rest";

export const GET = mount(handleRest);
export const POST = GET;
export const PUT = GET;
export const PATCH = GET;
export const DELETE = GET;
