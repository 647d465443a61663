import { useState } from "preact/hooks";
import { Button, Card } from "../../ui/basics";
import { Field, Input, submitting } from "../../ui/fields";
import { ForgetDialog, type Selection } from "../../ui/forget";

const CONDITIONS = [
  ["since", "Since", "15 minutes ago"],
  ["until", "Until", "yesterday"],
  ["app", "In the app", "Signal"],
  ["matching", "Holding the text", "salary"],
] as const;

export function Forget() {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [reviewing, setReviewing] = useState(false);
  const selection: Selection = Object.fromEntries(
    Object.entries(typed).filter(([, text]) => text.trim()),
  );
  return (
    <Card
      title="Forget"
      about="Delete what meets all the conditions that you give, and all that was learned from it."
    >
      <form class="stack" onSubmit={submitting(() => setReviewing(true))}>
        <div class="pair">
          {CONDITIONS.map(([key, label, example]) => (
            <Field key={key} label={label}>
              <Input
                placeholder={`Such as ${example}`}
                value={typed[key] ?? ""}
                onText={(text) => setTyped({ ...typed, [key]: text })}
              />
            </Field>
          ))}
        </div>
        <div class="row">
          <Button type="submit" disabled={Object.keys(selection).length === 0}>
            Review what would go
          </Button>
        </div>
      </form>
      {reviewing && (
        <ForgetDialog
          title="Forget"
          selection={selection}
          onClose={() => setReviewing(false)}
          onForgotten={() => setTyped({})}
        />
      )}
    </Card>
  );
}
