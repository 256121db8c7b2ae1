const text = { type: "string" };
const objectOf = (properties, rest = {}) => ({ type: "object", properties, ...rest });

/** Parameters of the kinds that scripts and MCP servers write. Some service refuses each of them as it stands. */
export const AWKWARD_SCHEMAS = {
  rootUnion: objectOf({ id: text, title: text }, { oneOf: [{ required: ["id"] }, { required: ["title"] }] }),
  taggedRootUnion: {
    type: "object",
    anyOf: [
      objectOf({ kind: { const: "move" }, to: text }, { required: ["kind", "to"] }),
      objectOf({ kind: { const: "erase" } }, { required: ["kind"] }),
    ],
  },
  rootAllOf: {
    type: "object",
    allOf: [{ $ref: "#/definitions/named" }, objectOf({ size: { type: "integer" } })],
    definitions: { named: objectOf({ name: text }) },
  },
  rootReference: { type: "object", $ref: "#/$defs/input", $defs: { input: objectOf({ name: text }) } },
  definitions: objectOf(
    { owner: { $ref: "#/$defs/person" } },
    { $defs: { person: objectOf({ name: text }) } },
  ),
  recursive: objectOf({ name: text, children: { type: "array", items: { $ref: "#" } } }),
  oddReferences: objectOf({
    from: text,
    to: { $ref: "#/properties/from" },
    lost: { $ref: "#/$defs/lost" },
    far: { $ref: "https://example.invalid/far.json" },
  }),
  draft4: objectOf(
    {
      size: { type: "number", minimum: 0, exclusiveMinimum: true, required: true },
      pair: { type: "array", items: [text, { type: "integer" }], additionalItems: false },
      note: { type: "string", nullable: true },
    },
    { $schema: "http://json-schema.org/draft-04/schema#" },
  ),
  slips: objectOf({
    a: { type: "any" },
    b: "string",
    c: { type: "object", properties: [], required: {} },
    d: { type: "STRING", description: 5, pattern: "(" },
  }),
  anything: objectOf({
    list: { type: "array" },
    value: true,
    never: false,
    blank: {},
    told: { description: "Anything" },
    either: { type: ["array", "string"] },
  }),
  noProperties: { type: "object", required: ["plan"] },
  patterns: objectOf({
    loose: { type: "string", pattern: "[a-z]+" },
    digits: { type: "string", pattern: "^\\d{3}\\-\\w+$" },
    ahead: { type: "string", pattern: "^(?!-)\\p{L}+$" },
    plain: { type: "string", pattern: "^(fix|feat)/[a-z0-9_.-]{1,40}\\.md$" },
  }),
  bounds: objectOf({
    essay: { type: "string", minLength: 2500, maxLength: 100_000 },
    title: { type: "string", minLength: 1, maxLength: 500 },
    many: { type: "array", maxItems: 1000, items: text },
    some: {
      type: "array",
      maxItems: 500,
      items: objectOf({ tags: { type: "array", maxItems: 500, items: text } }),
    },
    count: { type: "integer", minimum: -0.5, maximum: 1e21 },
  }),
  enums: objectOf({
    mixed: { enum: ["a", 1, null] },
    numbers: { type: "integer", enum: [1, 2] },
    blank: { enum: ["", "a"] },
    link: { type: "string", format: "uri" },
  }),
  unions: objectOf({
    found: {
      description: "What was found",
      oneOf: [text, objectOf({ line: { type: "integer" } }), { type: "null" }],
    },
    address: { type: "string", anyOf: [{ format: "email" }, { pattern: "^@" }] },
  }),
  maps: objectOf({
    counts: { type: "object", additionalProperties: { type: "integer" }, propertyNames: { pattern: "\\w" } },
    headers: { type: "object", patternProperties: { "^x-": text }, additionalProperties: false },
  }),
  oddNames: objectOf(
    { "file name": text, "größe[]": text, $filter: text, ok: text },
    { required: ["file name", "ok"], additionalProperties: true },
  ),
  conditional: objectOf(
    { kind: text },
    {
      if: objectOf({ kind: { const: "bug" } }),
      then: objectOf({ steps: text }, { required: ["steps"] }),
      not: { required: ["x"] },
    },
  ),
};
