import { ArrowUp, Square } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { post } from "../api/client";
import { mainTopics } from "../api/graph";
import { modelStatus } from "../api/models";
import type { Answer } from "../api/schema";
import { forgottenAt, type Status } from "../api/status";
import type { Citation } from "../lib/citations";
import { appColour, labelColour } from "../lib/colours";
import { typedNumber, when } from "../lib/format";
import { evidenceLink, frameLink } from "../lib/links";
import { useLoad } from "../lib/load";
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

interface Exchange {
  pending?: { question: string; request: AbortController };
  reply?: Answer;
  error?: Error;
}

/**
 * The last question and its reply survive a visit to another page. The question is never put in the
 * address, so no link can trigger a call to a model.
 */
const exchange = store<Exchange>({});
forgottenAt.listeners.add(() => exchange.get().pending || exchange.set({}));

async function send(question: string, minutes: number | null): Promise<void> {
  const request = new AbortController();
  exchange.set({ pending: { question, request } });
  const outcome = await post("/ask", { question, minutes }, request.signal).then(
    (reply) => ({ reply }),
    (error) => ({ error }),
  );
  if (!request.signal.aborted) exchange.set(outcome);
}

/** When the request is dropped, the server closes its own connection to the model. */
function cancel(): void {
  exchange.get().pending?.request.abort();
  exchange.set({});
}

export function Ask({ status }: { status: Status }) {
  const { pending, reply, error } = useStore(exchange);
  const [question, setQuestion] = useState(pending?.question ?? "");
  const [minutes, setMinutes] = useState("");
  const models = useLoad(modelStatus);
  const topics = useLoad(mainTopics).data ?? [];
  const ideas = [
    "What was I working on?",
    ...topics.slice(0, 2).map((name) => `Where did I leave ${name}?`),
  ];
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector("input")?.focus(), []);
  function ask(text: string): void {
    if (exchange.get().pending) return;
    setQuestion(text);
    send(text, typedNumber(minutes));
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
            <Button type="submit" tone="primary" icon={ArrowUp} busy={!!pending}>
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
        <Problem error={error ?? models.error} />
        {pending && (
          <Card
            title={pending.question}
            about={to ? `Waiting for ${to.model}.` : "Searching your history."}
            actions={
              <Button icon={Square} onClick={cancel}>
                Cancel
              </Button>
            }
          >
            <Loading lines={5} />
          </Card>
        )}
        {reply && <Reply reply={reply} hasModel={!!to} />}
      </div>
    </>
  );
}

/** Returns a test for whether a citation is among these ids. */
function among(frame: number[], utterance: number[]) {
  const ids: Partial<Record<Citation["kind"], number[]>> = { frame, utterance };
  return ({ kind, id }: Citation) => ids[kind]?.includes(id) ?? false;
}

function Evidence({ reply: { evidence, frames, utterances } }: { reply: Answer }) {
  const isShown = among(frames, utterances);
  const trusts = (it: Citation, quoted?: boolean) =>
    isShown(it) && !(quoted && it.kind === "frame");
  return <Markdown text={evidence} trusts={trusts} />;
}

function Reply({ reply, hasModel }: { reply: Answer; hasModel: boolean }) {
  const { question, answer, provider, model, citations, cited_utterances, evidence, error, note } =
    reply;
  if (answer === null) {
    return (
      <>
        {error && (
          <Notice tone="bad">
            The model gave no answer: <Message text={error} />
          </Notice>
        )}
        {/* Without a model, the note says only what the form already does. */}
        {hasModel && note && <Notice>{note}</Notice>}
        {evidence && (
          <Card
            title="What your history holds"
            about="Paste it into any chat as context."
            actions={<CopyButton text={evidence} />}
          >
            <Evidence reply={reply} />
          </Card>
        )}
      </>
    );
  }
  const confirmed = among(
    citations.map((it) => it.frame),
    cited_utterances.map((it) => it.utterance),
  );
  return (
    <Card
      title={question}
      about={`Answered by ${provider} (${model}). Check it against its sources.`}
      actions={<CopyButton text={answer} />}
    >
      <div class="stack">
        {note && <Notice tone="warn">{note}</Notice>}
        <Markdown text={answer} trusts={confirmed} />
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
          {cited_utterances.map(({ utterance, time, speaker, meeting }) => (
            <li key={`said ${utterance}`}>
              <a class="item" href={evidenceLink("utterance", utterance)}>
                <Dot colour={labelColour("meeting")} />
                <span class="clip grow">{joinDetails(speaker, meeting) || "Speech"}</span>
                <small>{joinDetails(`Utterance ${utterance}`, time && when(time))}</small>
              </a>
            </li>
          ))}
        </ul>
        <details>
          <summary>What was sent</summary>
          <Evidence reply={reply} />
        </details>
      </div>
    </Card>
  );
}
