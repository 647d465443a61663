import { ArrowUp } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { post } from "../api/client";
import { mainTopics } from "../api/graph";
import { modelStatus } from "../api/models";
import type { Answer } from "../api/schema";
import { forgottenAt, type Status } from "../api/status";
import { appColour } from "../lib/colours";
import { typedNumber, when } from "../lib/format";
import { frameLink } from "../lib/links";
import { useAction, useLoad } from "../lib/load";
import { link } from "../lib/router";
import { store, useStore } from "../lib/store";
import { Button, Card, CopyButton, Dot, joinDetails, PageHeader } from "../ui/basics";
import { Input, Select, submitting } from "../ui/fields";
import { FirstSteps } from "../ui/first-steps";
import { Markdown } from "../ui/markdown";
import { Loading, Message, Notice, Problem } from "../ui/states";

const PERIODS = [
  ["", "All history"],
  ["60", "Last hour"],
  ["1440", "Last 24 hours"],
  ["10080", "Last 7 days"],
] as const;

/**
 * The last reply survives a visit to another page. The question is never put in the address, so no
 * link can trigger a call to a model.
 */
const lastReply = store<Answer | undefined>(undefined);
forgottenAt.listeners.add(() => lastReply.set(undefined));

export function Ask({ status }: { status: Status }) {
  const reply = useStore(lastReply);
  const [question, setQuestion] = useState("");
  const [minutes, setMinutes] = useState("");
  const [models, action] = [useLoad(modelStatus), useAction()];
  const topics = useLoad(mainTopics).data ?? [];
  const ideas = [
    "What was I working on?",
    ...topics.slice(0, 2).map((name) => `Where did I leave ${name}?`),
  ];
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector("input")?.focus(), []);
  function ask(text: string): void {
    setQuestion(text);
    action.run(async () =>
      lastReply.set(await post("/ask", { question: text, minutes: typedNumber(minutes) })),
    );
  }
  const to = models.data?.ask;
  return (
    <>
      <PageHeader
        title="Ask"
        about="Questions about your own history, answered with the frames that show it."
      />
      {!status.last_frame && <FirstSteps />}
      <div class="stack narrow">
        <form ref={form} class="card stack" onSubmit={submitting(() => ask(question))}>
          <div class="search-form">
            <Input
              required
              aria-label="Question"
              placeholder="What did the spec say about refunds?"
              value={question}
              onText={setQuestion}
            />
            <Select label="How far back" value={minutes} options={PERIODS} onChoose={setMinutes} />
            <Button type="submit" tone="primary" icon={ArrowUp} busy={action.busy}>
              Ask
            </Button>
          </div>
          <div class="row tight">
            {ideas.map((idea) => (
              <button key={idea} type="button" class="chip" onClick={() => ask(idea)}>
                <span class="clip">{idea}</span>
              </button>
            ))}
          </div>
          {models.data && (
            <small>
              {to
                ? `Your question and the history that matches it go to ${to.provider} (${to.model}) at ${to.base_url}.`
                : "No model is set, so nothing leaves this machine: you get the history that matches."}{" "}
              <a href={link("/settings/models")}>{to ? "Change" : "Choose a model"}</a>
            </small>
          )}
        </form>
        <Problem error={action.error ?? models.error} />
        {action.busy ? <Loading lines={5} /> : reply && <Reply reply={reply} />}
      </div>
    </>
  );
}

function Reply({
  reply: { question, answer, provider, model, citations, evidence, error },
}: {
  reply: Answer;
}) {
  if (answer === null) {
    return (
      <>
        {error && (
          <Notice tone="bad">
            The model gave no answer: <Message text={error} />
          </Notice>
        )}
        <Card
          title="What your history holds"
          about="Paste it into any chat as context."
          actions={<CopyButton text={evidence} />}
        >
          <Markdown text={evidence} />
        </Card>
      </>
    );
  }
  return (
    <Card
      title={question}
      about={`Answered by ${provider} (${model}). Check it against the frames.`}
      actions={<CopyButton text={answer} />}
    >
      <div class="stack">
        <Markdown text={answer} />
        <ul class="list" aria-label="Sources">
          {citations.map(({ frame, time, app, title }) => (
            <li key={frame}>
              <a class="item" href={frameLink(frame)}>
                <Dot colour={appColour(app ?? "Unknown")} />
                <span class="clip grow">{title || app}</span>
                <small>{joinDetails(`Frame ${frame}`, time && when(time))}</small>
              </a>
            </li>
          ))}
        </ul>
        <details>
          <summary>What was sent</summary>
          <Markdown text={evidence} />
        </details>
      </div>
    </Card>
  );
}
