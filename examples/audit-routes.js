// args, all optional: { folder: "src/api", maxRoutes: 80 }. Plain text is the folder.
export const meta = {
  name: "audit-routes",
  description: "Audit every API route for missing authentication, authorization and input checks.",
  whenToUse: "Before a release, or on taking over a service. It only reads code, and sends no request.",
  phases: [
    { title: "Map", detail: "Find the routes and the shared protections" },
    { title: "Audit", detail: "One agent per route" },
    { title: "Confirm", detail: "A second agent for each route that has gaps" },
  ],
};

const { folder = "this project", maxRoutes = 80 } =
  typeof args === "string" ? { folder: args } : (args ?? {});

const described = (description) => ({ type: "string", description });
const objectWith = (properties) => ({ type: "object", required: Object.keys(properties), properties });

const ROUTE_MAP = objectWith({
  protections: described("The middleware and helpers that guard routes: where each is and what it covers"),
  routes: {
    type: "array",
    items: objectWith({
      route: described("Such as POST /api/users/:id"),
      file: described("Its handler's file"),
    }),
  },
});
const GAPS = objectWith({
  gaps: {
    type: "array",
    items: objectWith({
      kind: { enum: ["authentication", "authorization", "input", "injection", "exposure", "limits"] },
      severity: { enum: ["high", "medium", "low"] },
      location: described("path:line"),
      consequence: described("Who can do what that they should not"),
      fix: described("The change to make, using this project's own helpers"),
    }),
  },
});

phase("Map");
const map = await agent(
  `List every API route that ${folder} serves: HTTP handlers, RPC procedures, GraphQL resolvers and webhooks.
Start from where the server is set up and follow each router, so that prefixes and file-based routes are right. Leave out tests and mocks. Put routes that change data first.
Also describe the protections that routes share, so that an auditor of one route need not find them again.`,
  { label: "Routes", agentType: "Explore", schema: ROUTE_MAP },
);
if (!map) throw new Error("The routes could not be listed.");
log(`Found ${map.routes.length} routes.`);

const audits = await pipeline(
  map.routes.slice(0, maxRoutes),
  ({ route, file }) =>
    // What all auditors share comes first, so that the provider's cache can serve it.
    agent(
      `Audit the route named at the end. Follow a request from the router to the data that it touches.
Shared protections, which you should check do apply here: ${map.protections}

1. Is the caller identified, unless the route is plainly meant to be public?
2. Can one user or tenant reach another's records by changing an id?
3. Is input validated before use, and kept out of queries, commands, paths and outgoing URLs?
4. Do responses, errors or logs give away secrets or private fields?
5. Are size and cost bounded?

Report only gaps that you can point to in the code. A sound route has none.

The route: ${route}, handled in ${file}`,
      { phase: "Audit", label: route, agentType: "Explore", schema: GAPS },
    ),
  async ({ gaps }, { route, file }) => {
    if (gaps.length === 0) return { route, file, gaps };
    const confirmed = await agent(
      `An auditor reports the gaps below. Auditors often miss a protection that sits elsewhere: in middleware, a schema, the data layer or the framework.
Look for one for each gap. Return only the gaps that remain, with the severity corrected where needed, and add no new ones.

The route: ${route}, handled in ${file}
${JSON.stringify(gaps, null, 2)}`,
      { phase: "Confirm", label: route, agentType: "Explore", schema: GAPS },
    );
    return { route, file, gaps: confirmed?.gaps ?? gaps, isConfirmed: confirmed !== null };
  },
);

const findings = audits.flatMap((audit) =>
  (audit?.gaps ?? []).map(({ location, ...gap }) => ({
    file: location || audit.file,
    route: audit.route,
    ...gap,
  })),
);

return {
  findings,
  withGaps: audits.filter((audit) => audit?.gaps.length > 0),
  noGapsFound: audits.filter((audit) => audit?.gaps.length === 0).map(({ route }) => route),
  notAudited: map.routes.filter((_, index) => !audits[index]).map(({ route }) => route),
};
