// Writes src/api/schema.ts, the types of the REST API, from the server's own OpenAPI document.
//   node types.mjs   asks the binary in $CHRONICLE_BIN, or else the debug build
// A browser test fails if the committed file is not what the binary gives.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { compile } from "json-schema-to-typescript";
import { serve } from "./tests/harness.mjs";

export const SCHEMA_FILE = fileURLToPath(new URL("src/api/schema.ts", import.meta.url));

/** @param {Record<string, object>} properties */
function record(properties, required = Object.keys(properties)) {
  return { type: "object", properties, required, additionalProperties: false };
}

/**
 * Describes what a route takes and returns. Its path, query string and body are one `input`.
 * @param {any} route
 */
function signature({ parameters = [], requestBody, responses }) {
  const body = requestBody?.content["application/json"].schema ?? record({});
  const named = record(
    { ...Object.fromEntries(parameters.map((it) => [it.name, it.schema])), ...body.properties },
    [...parameters.flatMap((it) => (it.required ? it.name : [])), ...(body.required ?? [])],
  );
  const reply = responses[200].content["application/json"].schema;
  return record({ input: body.properties ? named : body, reply });
}

/** @param {any} document */
export function typesOf({ paths, components }) {
  const method = (name) =>
    record(
      Object.fromEntries(
        Object.entries(paths).flatMap(([path, it]) =>
          it[name] ? [[path, signature(it[name])]] : [],
        ),
      ),
    );
  const routes = record({ get: method("get"), post: method("post"), delete: method("delete") });
  // An object that lists no properties may have any.
  const open = (_, it) =>
    it?.type === "object" && !it.properties ? { additionalProperties: true, ...it } : it;
  const schema = JSON.stringify({ ...routes, definitions: components.schemas }, open).replaceAll(
    "#/components/schemas/",
    "#/definitions/",
  );
  return compile(JSON.parse(schema), "Routes", {
    additionalProperties: false,
    maxItems: 4,
    unreachableDefinitions: true,
    bannerComment: "// `./dev web types` generates this file from the OpenAPI document.",
    style: { printWidth: 100 },
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const server = await serve({ CHRONICLE_DISABLE_CAPTURE: "1" });
  try {
    writeFileSync(SCHEMA_FILE, await typesOf(await server.api("/openapi.json")));
  } finally {
    await server.stop();
  }
}
