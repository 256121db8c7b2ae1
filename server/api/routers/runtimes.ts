import { mutationOf, procedure, router } from "@/server/api/trpc";
import { decidePermission, listPermissionRequests } from "@/server/permissions/permission-requests";
import { listPrograms } from "@/server/runtimes/find-program";

export const runtimesRouter = router({
  list: procedure.query(({ ctx }) => listPrograms(ctx)),
  permissionRequests: procedure.query(({ ctx }) => listPermissionRequests(ctx)),
  decidePermission: mutationOf(decidePermission),
});
