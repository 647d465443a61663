import type { ModelStatus } from "../../api/schema";
import { count, when } from "../../lib/format";
import { Badge, Card, joinDetails } from "../../ui/basics";
import { Message, Notice } from "../../ui/states";

/** Shows what is sent to which model, as the server describes it. */
export function Sent({ models }: { models: ModelStatus }) {
  const { sends, problem, last_llm_error: error, last_llm_error_at: errorAt } = models;
  const on = sends.length > 0;
  const calls = `${count(models.calls_today, "call")} today${models.daily_calls ? `, of ${count(models.daily_calls)}` : ""}`;
  return (
    <Card
      title="What models are sent"
      about={on && joinDetails(calls, models.key_source && `Key from: ${models.key_source}`)}
      actions={<Badge tone={on ? "accent" : "good"}>{on ? "On" : "Off"}</Badge>}
    >
      <div class="stack snug">
        {!on && (
          <p>Nothing. The graph, search and context files all work without a language model.</p>
        )}
        {sends.map((line) => (
          <p key={line}>
            <Message text={line} />
          </p>
        ))}
        {problem && (
          <Notice tone="warn">
            <Message text={problem} />
          </Notice>
        )}
        {error && (
          <Notice tone="warn">
            {joinDetails("Last error", errorAt && when(errorAt))}: <Message text={error} />
          </Notice>
        )}
      </div>
    </Card>
  );
}
