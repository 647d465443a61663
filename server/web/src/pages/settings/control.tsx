import type { Provider } from "../../api/schema";
import type { Setting, Value, Values } from "../../lib/settings";
import { Badge, Button } from "../../ui/basics";
import { Input, type Option, Select, Switch } from "../../ui/fields";
import { List } from "./list";

/** The server returns this text in place of a saved key. */
const SAVED = "(saved)";

const PROVIDERS = new Map([
  ["openai", "OpenAI"],
  ["anthropic", "Anthropic"],
  ["ollama", "Ollama"],
  ["lm-studio", "LM Studio"],
]);

const ENGINES: Option[] = [
  ["auto", "Automatic"],
  ["system", "The system's"],
  ["tesseract", "Tesseract"],
];

const MEANING_MODELS: Option[] = [
  ["multilingual", "Multilingual"],
  ["english", "English only"],
  ["off", "Off"],
];

interface ControlProps {
  setting: Setting;
  values: Values;
  providers: Provider[];
  onChange(value: Value): void;
}

export function Control(props: ControlProps) {
  const { key, label, about } = props.setting;
  return (
    <div class="setting">
      <div>
        <label for={key}>{label}</label>
        <small>{about}</small>
      </div>
      <Editor {...props} />
    </div>
  );
}

function Editor({ setting, values, providers, onChange }: ControlProps) {
  const { key: id, kind, hint } = setting;
  const value = values[id] ?? null;
  switch (kind) {
    case "switch":
      return <Switch id={id} on={value === true} onSwitch={onChange} />;
    case "number":
      return (
        <span class="line">
          <Input
            id={id}
            type="number"
            min={0}
            step="any"
            defaultValue={String(value ?? "")}
            onText={(text) => onChange(text ? Number(text) : null)}
          />
          <small class="unit">{hint}</small>
        </span>
      );
    case "list":
      return <List setting={setting} items={Array.isArray(value) ? value : []} />;
    case "provider": {
      const named = providers.map(({ name }): Option => [name, PROVIDERS.get(name) ?? name]);
      return (
        <Select
          id={id}
          value={String(value ?? "")}
          options={[["", hint ?? ""], ["off", "Off"], ...named]}
          onChoose={(name) => onChange(name || null)}
        />
      );
    }
    case "engine":
      return <Select id={id} value={String(value)} options={ENGINES} onChoose={onChange} />;
    case "meaning":
      return <Select id={id} value={String(value)} options={MEANING_MODELS} onChoose={onChange} />;
    case "secret":
      return value === SAVED ? (
        <span class="line">
          <Badge tone="good">Saved</Badge>
          <Button id={id} aria-label={`Remove the ${setting.label}`} onClick={() => onChange(null)}>
            Remove
          </Button>
        </span>
      ) : (
        <Input
          id={id}
          type="password"
          autocomplete="new-password"
          value={String(value ?? "")}
          onText={(text) => onChange(text.trim() || null)}
        />
      );
    case "text": {
      const chosen = values[id.replace(/_.*/, "_provider")] ?? values.llm_provider ?? "openai";
      const provider = providers.find(({ name }) => name === chosen);
      const usual = id.endsWith("_model") ? provider?.model : provider?.base_url;
      return (
        <Input
          id={id}
          spellcheck={false}
          placeholder={usual ?? ""}
          value={String(value ?? "")}
          onText={(text) => onChange(text.trim() || null)}
        />
      );
    }
  }
}
