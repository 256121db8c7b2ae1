import { z } from "zod";
import { ANSWERS } from "./answer-schemas";
import { idempotencyKeySchema } from "./idempotency";
import { type Operation, REST_ROOT } from "./operation";
import { OPERATIONS } from "./operations";
import { REQUESTS_PER_MINUTE } from "./rate-limit";

type JsonSchema = z.core.JSONSchema.JSONSchema;

const TEXT = { type: "string" };

/** OpenAPI 3.1, from the schemas that check each request. */
export function openApiDocument(baseUrl: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of OPERATIONS)
    (paths[operation.path] ??= {})[operation.method.toLowerCase()] = describe(operation);
  const schemas = Object.entries(ANSWERS).map(([name, schema]) => [name, jsonSchemaOf(schema)] as const);
  return {
    openapi: "3.1.0",
    info: {
      title: "Muster",
      version: "1",
      description: `Starts and reads runs and measurements. A token may make ${REQUESTS_PER_MINUTE} requests a minute. Answers can hold more fields than are listed here.`,
    },
    servers: [{ url: baseUrl + REST_ROOT }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(schemas),
    },
  };
}

function describe({ name, method, path, summary, input, output, creates, isPaged }: Operation): object {
  const inputSchema = jsonSchemaOf(input);
  const fields = Object.entries(inputSchema.properties ?? {});
  const asJson = (schema: object): object => ({ "application/json": { schema } });
  const query = fields.map(([name, schema]) => ({ name, in: "query", schema }));
  const headers = {
    ...(isPaged && { "Next-Cursor": { description: "Missing on the last page", schema: TEXT } }),
    ...(creates && { Location: { schema: TEXT } }),
  };
  return {
    operationId: name,
    summary,
    parameters: [
      ...(path.includes("{id}") ? [{ name: "id", in: "path", required: true, schema: TEXT }] : []),
      ...(creates
        ? [{ name: "Idempotency-Key", in: "header", schema: jsonSchemaOf(idempotencyKeySchema) }]
        : []),
      ...(method === "GET" ? query : []),
    ],
    ...(method === "POST" &&
      fields.length > 0 && {
        requestBody: {
          required: inputSchema.required !== undefined || creates === true,
          content: asJson(inputSchema),
        },
      }),
    responses: {
      [creates ? 201 : 200]: { description: summary, headers, content: asJson(referenceTo(output)) },
      default: { description: "Why it was refused", content: asJson(referenceTo(ANSWERS.Refusal)) },
    },
  };
}

function referenceTo(schema: z.core.$ZodType): object {
  if (schema instanceof z.ZodArray) return { type: "array", items: referenceTo(schema.element) };
  const [name] = Object.entries(ANSWERS).find(([, named]) => named === schema) ?? [];
  return name ? { $ref: `#/components/schemas/${name}` } : jsonSchemaOf(schema);
}

/** As input, a field with a default is optional, and an answer may gain fields. */
function jsonSchemaOf(schema: z.core.$ZodType): JsonSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}
