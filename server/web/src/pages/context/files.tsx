import { Sparkles } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, type Input } from "../../api/client";
import type { Context, ContextFile } from "../../api/contexts";
import { modelStatus } from "../../api/models";
import { useAction, useLoad } from "../../lib/load";
import { here, useRoute } from "../../lib/router";
import { Button, Card } from "../../ui/basics";
import { FileButtons } from "../../ui/file-buttons";
import { Markdown } from "../../ui/markdown";
import { Await, Message, Notice, Problem } from "../../ui/states";

type Request = Input<"get", "/contexts/file">;

export function Files({ context }: { context: Context }) {
  const chosen = useRoute().params.get("preset") ?? context.preset;
  const presets = useLoad((signal) => get("/contexts/presets", {}, signal));
  const title = presets.data?.find(({ name }) => name === chosen)?.title ?? "Context file";
  return (
    <div class="master">
      <nav class="list" aria-label="Context files">
        <Await value={presets} lines={8}>
          {(all) =>
            all.map(({ name, title, about }) => (
              <a
                key={name}
                class="item tall"
                href={here({ preset: name })}
                aria-current={name === chosen ? "page" : undefined}
              >
                <strong>{title}</strong>
                <small>{about}</small>
              </a>
            ))
          }
        </Await>
      </nav>
      <Preview
        key={chosen}
        title={title}
        params={{ context: context.id, preset: chosen as Request["preset"] }}
      />
    </div>
  );
}

/**
 * Shows a context file. Viewing it sends nothing anywhere, and a model writes it only when the user
 * asks.
 */
function Preview({ title, params }: { title: string; params: Request }) {
  const compiled = useLoad((signal) => get("/contexts/file", { ...params, offline: true }, signal));
  const [written, setWritten] = useState<ContextFile>();
  const [model, action] = [useLoad(modelStatus).data, useAction()];
  const write = () => get("/contexts/file", params).then(setWritten);
  const file = written ?? compiled.data;
  const actions = file && (
    <>
      {model?.enabled && !file.model && (
        <Button
          icon={Sparkles}
          busy={action.busy}
          title={`Sends this context's evidence to ${model.provider}`}
          onClick={() => action.run(write)}
        >
          Write with {model.model}
        </Button>
      )}
      <FileButtons name={file.download_name} text={file.markdown} />
    </>
  );
  return (
    <Card
      title={title}
      about={file?.model ? `Written by ${file.model}` : "Compiled on this machine, without a model"}
      actions={actions}
    >
      <Problem error={action.error} />
      {written?.fallback && (
        <Notice tone="warn">
          The model was not used: <Message text={written.fallback} />
        </Notice>
      )}
      <Await value={compiled} lines={12}>
        {(plain) => <Markdown text={(written ?? plain).markdown} />}
      </Await>
    </Card>
  );
}
