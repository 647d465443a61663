import { openApi } from "../api/client";
import { useLoad } from "../lib/load";
import { link } from "../lib/router";
import { PageHeader } from "../ui/basics";
import { Await, WithCode } from "../ui/states";

interface Schema {
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
}

interface Route {
  description: string;
  parameters?: { name: string; required: boolean; schema: Schema }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
}

interface OpenApi {
  info: { description: string };
  paths: Record<string, Record<string, Route>>;
}

/** Shows what `/docs` shows. A link to that page could carry the token only in its address. */
export function Reference() {
  const loaded = useLoad(openApi<OpenApi>);
  return (
    <>
      <PageHeader title="API reference" about={loaded.data?.info.description}>
        <a class="crumb" href={link("/integrations")}>
          Integrations
        </a>
      </PageHeader>
      <Await value={loaded} lines={8}>
        {({ paths }) => (
          <ul class="ruled narrow">
            {Object.entries(paths).flatMap(([path, methods]) =>
              Object.entries(methods).map(([method, route]) => (
                <RouteRow
                  key={method + path}
                  title={`${method.toUpperCase()} ${path}`}
                  route={route}
                />
              )),
            )}
          </ul>
        )}
      </Await>
    </>
  );
}

function RouteRow({ title, route }: { title: string; route: Route }) {
  const body = route.requestBody?.content["application/json"]?.schema;
  const inBody = Object.entries(body?.properties ?? {}).map(([name, schema]) => ({
    name,
    schema,
    required: body?.required?.includes(name),
  }));
  return (
    <li class="call">
      <h2>{title}</h2>
      <p>
        <WithCode text={route.description} />
      </p>
      {[...(route.parameters ?? []), ...inBody].map(({ name, required, schema }) => (
        <p key={name} class="muted">
          <code>{name}</code> {required && "Required. "}
          <WithCode text={schema.description ?? ""} />
        </p>
      ))}
    </li>
  );
}
