import { z } from "zod";
import { mutationOf, procedure, router } from "@/server/api/trpc";
import { decidePermission } from "@/server/kinds/decide-permission";
import { listPermissionRequests } from "@/server/permissions/permission-requests";
import { listPrograms } from "@/server/runtimes/find-program";
import { confirmReport, listDueReports, readDueReport } from "@/server/sessions/outside-reports";

export const runtimesRouter = router({
  list: procedure.query(({ ctx }) => listPrograms(ctx)),
  permissionRequests: procedure.query(({ ctx }) => listPermissionRequests(ctx)),
  decidePermission: mutationOf(decidePermission),
  dueReports: procedure.query(({ ctx }) => listDueReports(ctx)),
  dueReport: procedure
    .input(z.object({ id: z.string() }))
    .query(({ ctx, input }) => readDueReport(ctx, input)),
  confirmReport: mutationOf(confirmReport),
});
