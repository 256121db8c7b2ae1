import { handleSharedArtifact } from "@/server/api/handle-artifact";
import { mount } from "@/server/api/mount";

export const GET = mount(handleSharedArtifact);
