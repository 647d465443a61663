// `./dev web types` generates this file from the OpenAPI document.

/**
 * `stdio` and `http` are the transports of MCP, and `web` is the web UI's use of REST.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Door".
 */
export type Door = "stdio" | "http" | "rest" | "web" | "bolt";
/**
 * A call is `refused` if its profile does not permit it, and `failed` after any other error.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Outcome".
 */
export type Outcome = "answered" | "refused" | "failed";
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "CheckStatus".
 */
export type CheckStatus = "ok" | "warning" | "failed";
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Meetings".
 */
export type Meetings = MeetingPage | EventOrSpeechPage;
/**
 * An `unused` model is in the folder, but the settings do not choose it.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ModelState".
 */
export type ModelState = "off" | "missing" | "damaged" | "installed" | "unused";
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "PastSourceKind".
 */
export type PastSourceKind = "browser" | "shell";
/**
 * Only a file in `outputs` can be read through Chronicle.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "OutputPlace".
 */
export type OutputPlace = "outputs" | "elsewhere" | "gone";
/**
 * Says how far the files of a home are encrypted.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "EncryptionState".
 */
export type EncryptionState = ("off" | "on") | "encrypting" | "decrypting";
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "EvidenceType".
 */
export type EvidenceType = "frame" | "event" | "utterance" | "memory";
/**
 * Names something that adds to the score of a line.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Signal".
 */
export type Signal =
  | "words"
  | "title"
  | "sense"
  | "meaning"
  | "in_period"
  | "neighbour"
  | "thread"
  | "similar_title"
  | "latest"
  | "overview"
  | "on_screen"
  | "still_open"
  | "recent_failure"
  | "note";
/**
 * Says how the content of a pack was chosen.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Verdict".
 */
export type Verdict = "answered" | "matched" | "weak" | "period" | "latest" | "unmatched";

export interface Routes {
  get: {
    "/access": {
      input: {
        /**
         * Only clients whose name holds this.
         */
        client?: string;
        /**
         * Only calls that got this frame.
         */
        frame?: number;
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only calls with this profile.
         */
        profile?: string;
        /**
         * Only calls that were refused.
         */
        refused?: boolean;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
      };
      reply: AccessPage;
    };
    "/activity": {
      input: {
        /**
         * How many of each to list.
         */
        limit?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: ActivitySummary;
    };
    "/clients": {
      input: {
        /**
         * Give the clients in the snippets only what this profile permits.
         */
        profile?: string;
        /**
         * Where the caller reaches this server, for the snippets. CHRONICLE_PUBLIC_URL comes first.
         */
        url?: string;
      };
      reply: Clients;
    };
    "/context": {
      input: {
        /**
         * The most tokens to return.
         */
        budget?: number;
        /**
         * Only the last so many minutes.
         */
        minutes?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * The user's request in their own words. It may name a time, like "yesterday afternoon".
         */
        task?: string;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: Pack;
    };
    "/contexts": {
      input: {
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
      };
      reply: ContextPage;
    };
    "/contexts/export": {
      input: {
        /**
         * Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
         */
        context?: string;
        /**
         * The kind of file.
         */
        format?: "md" | "json" | "graphml" | "cypher";
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Whose history it is; this keeps pooled exports apart.
         */
        source?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
      };
      reply: JsonExport;
    };
    "/contexts/file": {
      input: {
        /**
         * Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
         */
        context?: string;
        /**
         * Call no model, even if one is set.
         */
        offline?: boolean;
        /**
         * The kind of file.
         */
        preset?:
          | "general"
          | "data-analysis"
          | "job-application"
          | "coding"
          | "research"
          | "writing"
          | "meeting-follow-up"
          | "customer-work";
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Only the thread of work that these words choose, or a task by its id.
         */
        task?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
      };
      reply: ContextFile;
    };
    "/contexts/presets": {
      input: {};
      reply: Preset[];
    };
    "/contexts/{context}": {
      input: {
        /**
         * A context's id, such as `all`, `session-3` or `saved-1`, or a saved context's name.
         */
        context: string;
      };
      /**
       * A context is a named part of the history.
       */
      reply: {
        end: string | null;
        frames: number | null;
        id: string;
        kind: string;
        name: string;
        /**
         * Names the kind of context file that best suits this context.
         */
        preset: string;
        running: boolean;
        saved: boolean;
        scope: Scope;
        screens: string[] | null;
        secs: number | null;
        sessions: number[];
        since: string | null;
        start: string | null;
        task: string | null;
        until: string | null;
      };
    };
    "/doctor": {
      input: {
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: Diagnosis;
    };
    "/document": {
      input: {
        /**
         * An id from a context pack, such as document:12, or words of its title.
         */
        document?: string;
        /**
         * Instead, a frame id: reads on from what it shows.
         */
        frame?: number;
        /**
         * How many passages to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: Document;
    };
    "/fetch": {
      input: {
        /**
         * An id from search, such as frame:12.
         */
        id: string;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: FetchResult;
    };
    "/frames/{id}": {
      input: {
        /**
         * A frame id from another reply.
         */
        id: number;
        /**
         * Add the screenshot, if one was kept.
         */
        include_image?: boolean;
        /**
         * Where in a long text to go on; a reply names it.
         */
        offset?: number;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: Frame;
    };
    "/frames/{id}/thumbnail": {
      input: {
        /**
         * A frame id from another reply.
         */
        id: number;
      };
      reply: Thumbnail;
    };
    "/graph": {
      input: {
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: GraphSummary;
    };
    "/graph/find": {
      input: {
        /**
         * Words of the name or of a former one, or their beginnings.
         */
        query: string;
        /**
         * Only one kind, such as file, person or ticket.
         */
        label?: string;
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: FoundEntityPage;
    };
    "/graph/merges": {
      input: {
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * How alike two names must be to be proposed, from 0 to 1. The default is 0.85.
         */
        threshold?: number;
      };
      reply: MergeEntryPage;
    };
    "/graph/node": {
      input: {
        /**
         * An id from another reply, such as topic:acme-export, or short like pr:882.
         */
        id: string;
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: Entity;
    };
    "/graph/tasks": {
      input: {
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: TaskNodePage;
    };
    "/health": {
      input: {};
      reply: Health;
    };
    "/llm/status": {
      input: {};
      reply: ModelStatus;
    };
    "/meetings": {
      input: {
        /**
         * A meeting's id, to read its transcript.
         */
        id?: string;
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: Meetings;
    };
    "/models": {
      input: {};
      reply: LocalModels;
    };
    "/past": {
      input: {};
      reply: PastSources;
    };
    "/past/import": {
      input: {};
      reply: PastImport;
    };
    "/pipes": {
      input: {};
      reply: Pipes;
    };
    "/pipes/{name}": {
      input: {
        /**
         * The pipe's name.
         */
        name: string;
      };
      reply: Pipe;
    };
    "/profiles": {
      input: {};
      reply: Profiles;
    };
    "/retention": {
      input: {
        /**
         * The most that the history would take of the disk; 0 for no limit.
         */
        disk_cap_gb?: number;
        /**
         * How long screenshots would be kept; 0 for ever.
         */
        screenshot_retention_days?: number;
        /**
         * How long frames, events and speech would be kept; 0 for ever.
         */
        text_retention_days?: number;
      };
      reply: RetentionPreview;
    };
    "/search": {
      input: {
        /**
         * Words, in any of their forms. Double quotes keep a phrase as it is.
         */
        query: string;
        /**
         * Only in apps whose name holds this.
         */
        app?: string;
        /**
         * A hit of this search, such as frame:12: lists the near-identical hits that it stands for.
         */
        like?: string;
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: SearchHitPage;
    };
    "/sessions": {
      input: {
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: SessionPage;
    };
    "/sessions/{session_id}/steps": {
      input: {
        /**
         * The recording's id, from start_recording or list_sessions.
         */
        session_id: number;
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
      };
      reply: SessionSteps;
    };
    "/settings": {
      input: {};
      reply: Settings;
    };
    "/status": {
      input: {};
      reply: Status;
    };
    "/workflows": {
      input: {
        /**
         * Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
         */
        context?: string;
        /**
         * How many to return.
         */
        limit?: number;
        /**
         * How many to skip; a reply names the next offset.
         */
        offset?: number;
      };
      reply: Workflows;
    };
    "/workflows/{id}": {
      input: {
        /**
         * An id from the list of workflows.
         */
        id: string;
        /**
         * Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
         */
        context?: string;
      };
      reply: WorkflowInstructions;
    };
  };
  post: {
    "/add": {
      /**
       * One record or a list, such as `{"type": "frame", "ts": "2026-03-02T09:00:00Z", "duration": 120, "app": "Code", "window": "export.ts", "url": null, "text": "..."}`. An `event` has `kind` and `text`; a `transcript` has `duration`, `speaker`, `meeting` and `text`. `ts` defaults to now.
       */
      input: {
        [k: string]: unknown;
      }[];
      reply: ImportReport;
    };
    "/ask": {
      input: {
        /**
         * Only the last so many minutes.
         */
        minutes?: number;
        /**
         * What to find out.
         */
        question: string;
        /**
         * Only this recording, by its id.
         */
        session?: number;
      };
      reply: Answer;
    };
    "/context/explain": {
      input: {
        /**
         * The most tokens to return.
         */
        budget?: number;
        /**
         * Gives the pack of an agent that has this profile.
         */
        profile?: string;
        /**
         * The task, as an agent would give it.
         */
        task?: string;
      };
      reply: ExplainedPack;
    };
    "/contexts": {
      input: {
        /**
         * What to call it.
         */
        name?: string;
        /**
         * The ids of recordings.
         */
        sessions?: number[];
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Words that choose a thread of work, or an id from the list of tasks.
         */
        task?: string;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
      };
      /**
       * A context is a named part of the history.
       */
      reply: {
        end: string | null;
        frames: number | null;
        id: string;
        kind: string;
        name: string;
        /**
         * Names the kind of context file that best suits this context.
         */
        preset: string;
        running: boolean;
        saved: boolean;
        scope: Scope;
        screens: string[] | null;
        secs: number | null;
        sessions: number[];
        since: string | null;
        start: string | null;
        task: string | null;
        until: string | null;
      };
    };
    "/contexts/{context}/rename": {
      input: {
        /**
         * A saved context's id, such as `saved-1`, or its name.
         */
        context: string;
        /**
         * The new name. Without one, the context is named after what it holds.
         */
        name?: string;
      };
      /**
       * A context is a named part of the history.
       */
      reply: {
        end: string | null;
        frames: number | null;
        id: string;
        kind: string;
        name: string;
        /**
         * Names the kind of context file that best suits this context.
         */
        preset: string;
        running: boolean;
        saved: boolean;
        scope: Scope;
        screens: string[] | null;
        secs: number | null;
        sessions: number[];
        since: string | null;
        start: string | null;
        task: string | null;
        until: string | null;
      };
    };
    "/demo": {
      input: {};
      reply: DemoResult;
    };
    "/encryption/on": {
      input: {};
      reply: Encrypted;
    };
    "/forget": {
      input: {
        /**
         * Only in this app, by its name or whole words of it.
         */
        app?: string;
        /**
         * Only what mentions this entity, by any name that it has had.
         */
        entity?: string;
        /**
         * Only what holds this text, in any letter case.
         */
        matching?: string;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * From when: "2h ago", "yesterday", a date or an RFC 3339 time.
         */
        since?: string;
        /**
         * Keep what was stored after a preview: the number that its `confirm` gives.
         */
        stored_before?: number;
        /**
         * Up to when, written like `since`. A day includes all of itself.
         */
        until?: string;
        /**
         * Delete for good, with no preview.
         */
        yes?: boolean;
      };
      reply: ForgetResult;
    };
    "/graph/build": {
      input: {
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
        /**
         * Read all the evidence again; slow on a long history.
         */
        full?: boolean;
        /**
         * Only this recording, by its id.
         */
        session?: number;
      };
      reply: BuildReportResult;
    };
    "/graph/merge": {
      input: {
        /**
         * The id of the entity to merge away.
         */
        from: string;
        /**
         * The id of the entity that stays.
         */
        into: string;
      };
      reply: GraphEditResult;
    };
    "/graph/remove": {
      input: {
        /**
         * An entity's full id.
         */
        id: string;
      };
      reply: RemoveResult;
    };
    "/graph/rename": {
      input: {
        /**
         * An entity's id.
         */
        id: string;
        /**
         * The new name.
         */
        name: string;
      };
      reply: GraphEditResult;
    };
    "/graph/tune": {
      input: {
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
        /**
         * Ask again although nothing has changed.
         */
        force?: boolean;
        /**
         * Remove the model's patches instead; with `force`, then ask again.
         */
        reset?: boolean;
        /**
         * The most calls to make.
         */
        rounds?: number;
        /**
         * Only this recording, by its id.
         */
        session?: number;
      };
      reply: Refinement;
    };
    "/graph/undo": {
      input: {
        /**
         * What the list of merges shows under `undo`: an edit's number, or the id of an entity that was merged away.
         */
        edit: string;
      };
      reply: GraphEditResult;
    };
    "/memories": {
      input: {
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
        /**
         * The note, written to make sense by itself.
         */
        text: string;
      };
      reply: Memory;
    };
    "/models/{name}/pull": {
      input: {
        /**
         * Which model: `meaning`.
         */
        name: string;
      };
      reply: ModelStatus2;
    };
    "/past/import": {
      input: {
        /**
         * The ids of the histories, as `GET /past` gives them. An id without its part from the colon on, such as `chrome`, means all profiles of that program.
         */
        sources: string[];
        /**
         * Also import the visits and commands of times that were forgotten.
         */
        with_forgotten?: boolean;
      };
      reply: PastImport;
    };
    "/pause": {
      input: {
        /**
         * Such as 90s, 30m or 1h30m. Without it, until capture is resumed.
         */
        duration?: string;
      };
      reply: PauseResult;
    };
    "/pipes": {
      input: {
        /**
         * Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
         */
        context?: string;
        /**
         * What it is for.
         */
        description?: string;
        /**
         * Whether it runs on its schedule. It does if this is left out.
         */
        enabled?: boolean;
        /**
         * How a query's rows are written. The default follows the output's extension.
         */
        format?: "md" | "csv" | "json";
        /**
         * The pipe's name.
         */
        name: string;
        /**
         * A path inside the outputs folder; the command line also takes an absolute one. It may hold {date}, {time}, {week} and {month}.
         */
        output?: string;
        /**
         * What each run covers: `today`, `yesterday`, `last workday`, `this week` or `24h`. The default is all history.
         */
        period?: string;
        /**
         * A kind of context file, `standup` or `timesheet`.
         */
        preset?: string;
        /**
         * A request for the model.
         */
        prompt?: string;
        /**
         * A read-only Cypher query.
         */
        query?: string;
        /**
         * Replace a pipe of this name.
         */
        replace?: boolean;
        /**
         * Minute, hour, day, month and weekday on the local clock, such as `0 9 * * MON-FRI`.
         */
        schedule: string;
      };
      reply: Pipe;
    };
    "/pipes/{name}": {
      input: {
        /**
         * The pipe's name.
         */
        name: string;
        /**
         * Whether it runs on its schedule.
         */
        enabled: boolean;
      };
      reply: Pipe;
    };
    "/pipes/{name}/run": {
      input: {
        /**
         * The pipe's name.
         */
        name: string;
      };
      reply: Pipe;
    };
    "/pipes/{name}/source": {
      input: {
        /**
         * The pipe's name.
         */
        name: string;
        /**
         * The whole text of its file, in TOML.
         */
        source: string;
      };
      reply: Pipe;
    };
    "/profiles/{name}": {
      input: {
        /**
         * The profile's name: lower-case letters, digits, `-` and `_`.
         */
        name: string;
        /**
         * Give these rights. A new profile has none.
         */
        allow?: ("screenshots" | "record" | "write")[];
        /**
         * Show only these apps.
         */
        apps?: string[];
        /**
         * Show only the last so many days; 0 removes this limit.
         */
        days?: number;
        /**
         * Take these rights away.
         */
        deny?: ("screenshots" | "record" | "write")[];
        /**
         * Hide these apps.
         */
        except_apps?: string[];
        /**
         * Hide these sites, with their subdomains.
         */
        except_sites?: string[];
        /**
         * Show only these sites, with their subdomains.
         */
        sites?: string[];
      };
      reply: SavedProfile;
    };
    "/profiles/{name}/token": {
      input: {
        /**
         * The profile's name.
         */
        name: string;
      };
      reply: NewToken;
    };
    "/queries/{name}": {
      input: {
        /**
         * The name of a built-in stored query. `SHOW QUERIES` lists them.
         */
        name: string;
        /**
         * The values of its $parameters.
         */
        params?: {
          [k: string]: unknown;
        };
        /**
         * Only this recording, by its id.
         */
        session?: number;
      };
      reply: QueryResult;
    };
    "/query": {
      input: {
        /**
         * The values of its $parameters.
         */
        params?: {
          [k: string]: unknown;
        };
        /**
         * One openCypher statement.
         */
        query: string;
        /**
         * Only this recording, by its id.
         */
        session?: number;
        /**
         * Let it change the graph.
         */
        write?: boolean;
      };
      reply: QueryResult;
    };
    "/redact": {
      input: {
        /**
         * Change the history for good, with no preview.
         */
        yes?: boolean;
      };
      reply: RedactResult;
    };
    "/resume": {
      input: {};
      reply: ResumeResult;
    };
    "/sessions": {
      input: {
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
        /**
         * Such as 90s, 30m or 1h30m. Without it, until the recording is stopped.
         */
        duration?: string;
        /**
         * Seconds between samples; 1 suits a demonstration. The default is the `capture_interval` setting.
         */
        interval?: number;
        /**
         * A name for the recording.
         */
        label?: string;
      };
      reply: StartedSession;
    };
    "/sessions/stop": {
      input: {
        /**
         * `markdown` gives the text that the MCP tool returns.
         */
        format?: "json" | "markdown";
        /**
         * The recording's id; the default is all that are running.
         */
        session?: number;
      };
      reply: StoppedSessions;
    };
    "/settings": {
      /**
       * Keys of GET /settings with new values; null restores a default.
       */
      input: {
        [k: string]: unknown;
      };
      reply: Settings;
    };
    "/settings/{key}": {
      input: {
        /**
         * A setting that is a list, such as excluded_apps.
         */
        key: string;
        /**
         * The entry to add. Commas separate several apps, sites or languages.
         */
        add?: string;
        /**
         * The entry to remove.
         */
        remove?: string;
      };
      reply: ListResult;
    };
  };
  delete: {
    "/contexts/{context}": {
      input: {
        /**
         * A context's id, such as `all`, `session-3` or `saved-1`, or a saved context's name.
         */
        context: string;
      };
      reply: DeleteResult;
    };
    "/pipes/{name}": {
      input: {
        /**
         * The pipe's name.
         */
        name: string;
      };
      reply: DeleteResult;
    };
    "/profiles/{name}": {
      input: {
        /**
         * The profile's name.
         */
        name: string;
      };
      reply: DeleteResult;
    };
    "/profiles/{name}/token": {
      input: {
        /**
         * The profile's name.
         */
        name: string;
      };
      reply: Revoked;
    };
    "/sessions/{session}": {
      input: {
        /**
         * The recording's id.
         */
        session: number;
      };
      reply: ForgetResult;
    };
  };
}
/**
 * Holds one page of the access log, newest first.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "AccessPage".
 */
export interface AccessPage {
  /**
   * Counts the files of the log that are damaged, and whose entries are missing here.
   */
  damaged_files: number;
  /**
   * Counts the entries that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: Entry[];
  /**
   * Counts the entries of all pages together.
   */
  total: number;
}
/**
 * One call by one client.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Entry".
 */
export interface Entry {
  /**
   * Gives the masked arguments, one to a line. It is null if they were not kept.
   */
  asked: string | null;
  /**
   * Gives the size of the reply's text or JSON, which may also hold speech, copied text and names.
   * It is null for an export, and if there was no answer.
   */
  bytes: number | null;
  /**
   * The name that the client gave itself, which nothing verifies.
   */
  client: string;
  door: Door;
  /**
   * Lists the frames that the reply quoted or cited, in ascending order.
   */
  frames: number[];
  /**
   * Counts the frames that are not listed. They lie between the last two that are.
   */
  more_frames: number;
  /**
   * Names the tool, or the operation of the route.
   */
  operation: string;
  outcome: Outcome;
  profile: string | null;
  /**
   * This is true if the reply held a screenshot.
   */
  screenshot: boolean;
  /**
   * Gives the session that the call started.
   */
  session: number | null;
  time: string;
  /**
   * Names the MCP resource or prompt that ran the tool.
   */
  via: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ActivitySummary".
 */
export interface ActivitySummary {
  groups: TimeGroup[];
}
/**
 * Lists the largest uses of time in one group, such as apps or sites.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "TimeGroup".
 */
export interface TimeGroup {
  /**
   * Gives the part of the apps' total that is estimated from a browser's or a shell's history.
   */
  estimated_secs: number | null;
  group: string;
  left_out: number;
  /**
   * Gives the total time, but only for groups whose entries do not overlap.
   */
  secs: number | null;
  top: TimeSpent[];
}
/**
 * Gives the time spent on one thing. The `id` is null for a kind of work.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "TimeSpent".
 */
export interface TimeSpent {
  id: string | null;
  name: string | null;
  secs: number | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Clients".
 */
export interface Clients {
  clients: ClientSetup[];
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ClientSetup".
 */
export interface ClientSetup {
  /**
   * Lists the configuration files that the client reads.
   */
  files: string[];
  /**
   * Says whether `chronicle mcp install` can edit those files.
   */
  installable: boolean;
  /**
   * Says whether those files already list Chronicle.
   */
  installed: boolean;
  name: string;
  /**
   * Names the profile with which the client starts Chronicle.
   */
  profile: string | null;
  /**
   * Paste this text into the client's configuration.
   */
  snippet: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Pack".
 */
export interface Pack {
  budget: number;
  /**
   * Lists the ids of the frames that the pack cites.
   */
  frames: number[];
  markdown: string;
  task: string;
  tokens: number;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ContextPage".
 */
export interface ContextPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: Context[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * A context is a named part of the history.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Context".
 */
export interface Context {
  end: string | null;
  frames: number | null;
  id: string;
  kind: string;
  name: string;
  running: boolean;
  saved: boolean;
  secs: number | null;
  sessions: number[];
  since: string | null;
  start: string | null;
  task: string | null;
  until: string | null;
}
/**
 * Holds the graph as it is exported in the `json` format.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "JsonExport".
 */
export interface JsonExport {
  edges: ExportedEdge[];
  nodes: ExportedNode[];
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ExportedEdge".
 */
export interface ExportedEdge {
  end: number;
  properties: {
    [k: string]: unknown;
  };
  start: number;
  type: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ExportedNode".
 */
export interface ExportedNode {
  id: number;
  labels: string[];
  properties: {
    [k: string]: unknown;
  };
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ContextFile".
 */
export interface ContextFile {
  context: string | null;
  /**
   * This is like `filename`, but has the context's name instead of its id.
   */
  download_name: string;
  /**
   * Says why the configured model did not write the file.
   */
  fallback: string | null;
  filename: string;
  /**
   * Lists the ids of the frames that the file cites.
   */
  frames: number[];
  markdown: string;
  /**
   * Names the model that wrote the file. It is null if the file was compiled without a model.
   */
  model: string | null;
  preset: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Preset".
 */
export interface Preset {
  /**
   * Describes what the file holds. A model that writes the file is given the same description.
   */
  about: string;
  name: string;
  title: string;
}
/**
 * Pass this object to `USE scope(...)` to query only the context.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Scope".
 */
export interface Scope {
  from: string | null;
  session: number[] | null;
  sources?: string[] | null;
  to: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Diagnosis".
 */
export interface Diagnosis {
  checks: Check[];
}
/**
 * One finding of `chronicle doctor`.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Check".
 */
export interface Check {
  detail: string;
  fix: string | null;
  name: string;
  status: CheckStatus;
}
/**
 * Holds one page of a document.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Document".
 */
export interface Document {
  app: string | null;
  first_seen: string;
  id: string;
  kind: string;
  last_seen: string;
  name: string;
  next_offset: number | null;
  offset: number;
  passages: Passage[];
  /**
   * The passages of all pages.
   */
  total: number;
  url: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Passage".
 */
export interface Passage {
  frame: number | null;
  ocr: boolean;
  pinned: boolean;
  speaker: string | null;
  text: string;
  /**
   * When it was first seen.
   */
  time: string;
  /**
   * For speech, the id of its utterance.
   */
  utterance: number | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "FetchResult".
 */
export interface FetchResult {
  id: string;
  metadata: FetchMetadata;
  text: string;
  title: string;
  url: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "FetchMetadata".
 */
export interface FetchMetadata {
  source_url?: string;
  time?: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Frame".
 */
export interface Frame {
  app: string | null;
  /**
   * This is true if `secs` is an estimate, because the frame is from a browser's or a shell's history.
   */
  estimated: boolean;
  has_image: boolean;
  id: number;
  image: Screenshot | null;
  nearby: EventOrSpeechPage;
  next: number | null;
  previous: number | null;
  secs: number | null;
  session: number | null;
  text: string | null;
  time: string;
  title: string | null;
  url: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Screenshot".
 */
export interface Screenshot {
  base64: string;
  media_type: string;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "EventOrSpeechPage".
 */
export interface EventOrSpeechPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: EventOrSpeech[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * Describes an event or an utterance.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "EventOrSpeech".
 */
export interface EventOrSpeech {
  kind: string;
  /**
   * Names the speaker or the app.
   */
  source: string | null;
  text: string | null;
  time: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Thumbnail".
 */
export interface Thumbnail {
  frame: number;
  /**
   * This is null if the frame has no screenshot that can be read.
   */
  image: Screenshot | null;
}
/**
 * Summarises the knowledge graph.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "GraphSummary".
 */
export interface GraphSummary {
  activities: DescribedTask[];
  counts: LabelCount[];
  entities: TimeSpent[];
  relations: Relation[];
  transitions: AppTransition[];
}
/**
 * Describes a task node for which a model has written what the user was doing.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "DescribedTask".
 */
export interface DescribedTask {
  activity: string;
  end: string;
  frames: number[] | null;
  id: string;
  secs: number;
  start: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "LabelCount".
 */
export interface LabelCount {
  label: string;
  nodes: number;
}
/**
 * Describes a relation that a model or the user has asserted.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Relation".
 */
export interface Relation {
  confidence: number | null;
  frames: number[] | null;
  from: string | null;
  from_name: string | null;
  quote: string | null;
  to: string | null;
  to_name: string | null;
  type: string;
}
/**
 * Counts how often the user switched from one app to another.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "AppTransition".
 */
export interface AppTransition {
  from: string;
  switches: number;
  to: string;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "FoundEntityPage".
 */
export interface FoundEntityPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: FoundEntity[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * Describes an entity that was found by its name.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "FoundEntity".
 */
export interface FoundEntity {
  /**
   * The name that matched, if the entity has since been renamed or merged.
   */
  former_name: string | null;
  frames: number[] | null;
  id: string;
  label: string;
  last_seen: string | null;
  name: string | null;
  secs: number | null;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "MergeEntryPage".
 */
export interface MergeEntryPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: MergeEntry[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * Describes a graph edit, an automatic merge or a candidate for merging.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "MergeEntry".
 */
export interface MergeEntry {
  change: string;
  similarity: number | null;
  status: string;
  /**
   * Pass this value to `POST /graph/undo` to undo the change.
   */
  undo: string | null;
}
/**
 * Describes one entity and lists its neighbours.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Entity".
 */
export interface Entity {
  activity: string | null;
  aliases: string[] | null;
  /**
   * The part of `secs` that is estimated from a browser's or a shell's history, if any is.
   */
  estimated_secs: number | null;
  /**
   * The newest evidence that shows or names it.
   */
  evidence: EntityQuote[];
  first_seen: string | null;
  /**
   * The other names that it has had, before renames and merges.
   */
  former_names: string[];
  frames: number[] | null;
  id: string;
  label: string;
  last_seen: string | null;
  name: string | null;
  neighbours: NeighbourPage;
  secs: number | null;
  source: string | null;
  traits: string[] | null;
  url: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "EntityQuote".
 */
export interface EntityQuote {
  app: string | null;
  id: number;
  /**
   * A line that shows one of the entity's names, or what it said.
   */
  quote: string | null;
  speaker: string | null;
  time: string;
  /**
   * The title of the window, or the name of the meeting.
   */
  title: string | null;
  type: "frame" | "utterance" | "event" | "memory";
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "NeighbourPage".
 */
export interface NeighbourPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: Neighbour[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * A neighbour is the entity at the other end of an edge.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Neighbour".
 */
export interface Neighbour {
  /**
   * This is either `out` or `in`.
   */
  direction: string;
  frames: number[] | null;
  id: string | null;
  name: string | null;
  relation: string;
  secs: number | null;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "TaskNodePage".
 */
export interface TaskNodePage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: TaskNode[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * A task node is a stretch of time that was spent on one subject.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "TaskNode".
 */
export interface TaskNode {
  end: string;
  /**
   * The part of `secs` that is estimated from a browser's or a shell's history, if any is.
   */
  estimated_secs: number | null;
  frames: number[] | null;
  id: string;
  kind: string | null;
  secs: number;
  start: string;
  subject: string | null;
  topic: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Health".
 */
export interface Health {
  status: string;
  version: string;
}
/**
 * Describes how models are configured, as the server process sees it.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ModelStatus".
 */
export interface ModelStatus {
  ask: ModelDestination | null;
  base_url: string | null;
  calls_today: number;
  daily_calls: number;
  enabled: boolean;
  key_source: string | null;
  last_llm_error: string | null;
  last_llm_error_at: string | null;
  local: boolean | null;
  model: string | null;
  /**
   * Says why the settings cannot work.
   */
  problem: string | null;
  provider: string | null;
  providers: Provider[];
  sends: string[];
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ModelDestination".
 */
export interface ModelDestination {
  base_url: string | null;
  key_source: string | null;
  local: boolean | null;
  model: string | null;
  provider: string | null;
}
/**
 * Describes a provider that Chronicle supports.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Provider".
 */
export interface Provider {
  base_url: string;
  /**
   * Names the setting that holds the API key. The same name in capitals is the environment
   * variable. It is null if the provider needs no key.
   */
  key_setting: string | null;
  /**
   * Names the default model. It is null if the user must choose one.
   */
  model: string | null;
  name: string;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "MeetingPage".
 */
export interface MeetingPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: Meeting[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Meeting".
 */
export interface Meeting {
  discussed: string[];
  end: string;
  frames: number[] | null;
  id: string;
  name: string;
  speakers: string[];
  start: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "LocalModels".
 */
export interface LocalModels {
  /**
   * Gives the folder that holds the models.
   */
  folder: string;
  /**
   * Lists the chosen model first, and then any other that takes up space in the folder.
   */
  models: ModelStatus2[];
  /**
   * This is null unless the model for search by meaning is installed.
   */
  passages: Backlog | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ModelStatus2".
 */
export interface ModelStatus2 {
  /**
   * Gives the size on disk, or the size that the model will have once it is installed.
   */
  bytes: number;
  download_bytes: number;
  /**
   * Says how much an unfinished pull has downloaded.
   */
  downloaded_bytes: number;
  /**
   * Names the host from which a pull downloads.
   */
  host: string | null;
  /**
   * Gives the model's name with the start of its revision.
   */
  id: string | null;
  /**
   * Gives the model's repository on the hub. It is null if the purpose is turned off.
   */
  name: string | null;
  /**
   * Gives the command to run next.
   */
  next: string | null;
  /**
   * Says what is wrong with a damaged model.
   */
  problem: string | null;
  /**
   * Says why the last pull that this server started failed.
   */
  pull_error: string | null;
  /**
   * This is true while any process pulls the model.
   */
  pulling: boolean;
  /**
   * Says what the model is for. `models pull` takes this word.
   */
  purpose: string;
  state: ModelState;
}
/**
 * Says how many passages can be found by their meaning.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Backlog".
 */
export interface Backlog {
  /**
   * Counts the passages that have a vector from the chosen model.
   */
  indexed: number;
  /**
   * Counts the passages that have none yet.
   */
  waiting: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "PastSources".
 */
export interface PastSources {
  sources: PastSource[];
}
/**
 * A history, with what importing it would add or has added.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "PastSource".
 */
export interface PastSource {
  /**
   * The number that were imported before.
   */
  duplicates: number;
  /**
   * The number that the privacy rules exclude.
   */
  excluded: number;
  /**
   * The time of the earliest of them.
   */
  first: string | null;
  /**
   * The number from times that the user has forgotten.
   */
  forgotten: number;
  id: string;
  kind: PastSourceKind;
  /**
   * The time of the latest of them.
   */
  last: string | null;
  name: string;
  /**
   * The number of visits or commands that are added.
   */
  new: number;
  /**
   * Remarks for the user.
   */
  notes: string[];
  path: string;
  /**
   * The number from times at which capture was paused.
   */
  paused: number;
  /**
   * Says why the history cannot be read.
   */
  problem: string | null;
  /**
   * The number from times at which the screen was recorded.
   */
  recorded: number;
  /**
   * The number that could not be read.
   */
  rejected: number;
  /**
   * The number of redirects, reloads, pages of the browser itself and entries without a time.
   */
  skipped: number;
}
/**
 * Describes the latest import that this server has started.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "PastImport".
 */
export interface PastImport {
  /**
   * The fraction that is stored, from 0 to 1.
   */
  done: number;
  /**
   * Says why the import stopped. What it had stored stays.
   */
  error: string | null;
  running: boolean;
  /**
   * What each history has added, once the import has ended.
   */
  sources: PastSource[];
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Pipes".
 */
export interface Pipes {
  rows: Pipe[];
  /**
   * Says whether this process runs pipes on their schedules.
   */
  scheduler: boolean;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Pipe".
 */
export interface Pipe {
  /**
   * This is true for a pipe that ships with Chronicle and has no file in the home folder yet.
   */
  builtin: boolean;
  /**
   * Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
   */
  context: string | null;
  /**
   * What it is for.
   */
  description: string | null;
  /**
   * Whether it runs on its schedule. It does if this is left out.
   */
  enabled: boolean | null;
  /**
   * How a query's rows are written. The default follows the output's extension.
   */
  format: ("md" | "csv" | "json") | null;
  last: PipeRun | null;
  /**
   * Says where the file of the last run is now.
   */
  last_output: OutputPlace | null;
  name: string;
  next: string | null;
  /**
   * A path inside the outputs folder; the command line also takes an absolute one. It may hold
   * {date}, {time}, {week} and {month}.
   */
  output: string | null;
  /**
   * What each run covers: `today`, `yesterday`, `last workday`, `this week` or `24h`. The
   * default is all history.
   */
  period: string | null;
  /**
   * A kind of context file, `standup` or `timesheet`.
   */
  preset: string | null;
  /**
   * Says why the pipe cannot run.
   */
  problem: string | null;
  /**
   * A request for the model.
   */
  prompt: string | null;
  /**
   * A read-only Cypher query.
   */
  query: string | null;
  /**
   * Minute, hour, day, month and weekday on the local clock, such as `0 9 * * MON-FRI`.
   */
  schedule: string;
  /**
   * This is true if Chronicle ships a pipe of this name, which deleting the file restores.
   */
  shipped: boolean;
  /**
   * Holds the text of the pipe's file if that has a mistake.
   */
  source: string | null;
  /**
   * Holds the last output. It is null in a list of pipes.
   */
  text: string | null;
  /**
   * Describes the schedule in words, on the server's clock.
   */
  when: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "PipeRun".
 */
export interface PipeRun {
  bytes: number | null;
  error: string | null;
  /**
   * Why a prompt was written out with its evidence, and not answered.
   */
  fallback: string | null;
  model: string | null;
  ok: boolean;
  path: string | null;
  secs: number;
  time: string;
  trigger: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Profiles".
 */
export interface Profiles {
  profiles: ProfileStatus[];
}
/**
 * The share of a history that one agent gets. An empty list sets no limit, and a right that is not
 * given is denied.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ProfileStatus".
 */
export interface ProfileStatus {
  /**
   * Shows only these apps, and the sites in `sites`.
   */
  apps: string[];
  /**
   * Shows only the last this many days, of 24 hours each.
   */
  days: number | null;
  /**
   * Hides these apps.
   */
  except_apps: string[];
  /**
   * Hides these sites with their subdomains.
   */
  except_sites: string[];
  /**
   * Up to 48 lower-case letters, digits, `-` and `_`.
   */
  name: string;
  /**
   * Whether the agent may start and stop recordings.
   */
  record: boolean;
  /**
   * Whether the agent may see screenshots.
   */
  screenshots: boolean;
  /**
   * Shows only these sites with their subdomains, and the apps in `apps` that are not browsers.
   */
  sites: string[];
  /**
   * Says when its token was made. It is null if the profile has no token.
   */
  token_created: string | null;
  /**
   * Whether the agent may store memories, and rebuild or refine the graph.
   */
  write: boolean;
}
/**
 * Says what the limits would delete.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "RetentionPreview".
 */
export interface RetentionPreview {
  /**
   * This is true if they would delete nothing.
   */
  empty: boolean;
  /**
   * This is true if the store alone is near the disk cap. The counts of text are then estimates,
   * because only rewriting the store shows how much of it is free pages.
   */
  estimated: boolean;
  events: number;
  frames: number;
  /**
   * The time at which the latest of those screenshots was taken.
   */
  last_screenshot: string | null;
  /**
   * The time at which the latest of those frames, events and utterances began.
   */
  last_text: string | null;
  /**
   * Says all of this in words, as the command prints it.
   */
  message: string;
  screenshot_bytes: number;
  screenshots: number;
  utterances: number;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "SearchHitPage".
 */
export interface SearchHitPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: SearchHit[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * A hit is a frame, event, utterance or memory that a search found.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "SearchHit".
 */
export interface SearchHit {
  app: string | null;
  /**
   * This is true if the hit was found by its meaning.
   */
  by_meaning: boolean;
  /**
   * Counts the near-identical hits that this one represents, including itself.
   */
  copies: number;
  id: number;
  /**
   * Lists the search words that this hit does not contain.
   */
  missing: string[] | null;
  snippet: string | null;
  speaker: string | null;
  time: string;
  title: string | null;
  type: string;
  url: string | null;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "SessionPage".
 */
export interface SessionPage {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: Session[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * A session is one recording, from its start to its stop.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Session".
 */
export interface Session {
  end: string | null;
  frames: number;
  id: number;
  label: string | null;
  running: boolean;
  secs: number;
  start: string;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "SessionSteps".
 */
export interface SessionSteps {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  /**
   * Lists the commands whose last run failed.
   */
  open: Action[];
  rows: RecordedStep[];
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * An action is an edit, a command or a sent message.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Action".
 */
export interface Action {
  before: string | null;
  directory: string | null;
  frame: number | null;
  kind: string;
  ocr: boolean;
  outcome: string | null;
  output: string | null;
  subject: string | null;
  text: string | null;
}
/**
 * A step is an unbroken stay in one window or page.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "RecordedStep".
 */
export interface RecordedStep {
  actions: Action[];
  app: string | null;
  appeared: string | null;
  back_to_step: number | null;
  copied: string[];
  frames: number[];
  searched: string | null;
  secs: number;
  seen: string | null;
  step: number;
  time: string;
  title: string | null;
  typed: string[];
  url: string | null;
}
/**
 * Holds every setting. An unknown key is an error, so that a misspelt exclusion is not silently
 * ignored.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Settings".
 */
export interface Settings {
  always_on: boolean;
  anthropic_api_key: string | null;
  ask_base_url: string | null;
  ask_model: string | null;
  ask_provider: string | null;
  capture_interval: number;
  clipboard: boolean;
  disk_cap_gb: number;
  excluded_apps: string[];
  excluded_sites: string[];
  excluded_titles: string[];
  graph_half_life_hours: number | null;
  idle_threshold: number;
  llm_auto_tune: boolean;
  llm_base_url: string | null;
  llm_daily_calls: number;
  llm_model: string | null;
  llm_prompt_tokens: number | null;
  llm_provider: string | null;
  llm_timeout: number;
  mask_patterns: string[];
  /**
   * The local model for search by meaning.
   */
  meaning_model: "multilingual" | "english" | "off";
  ocr: boolean;
  /**
   * The engine that reads text from pixels.
   */
  ocr_engine: "auto" | "system" | "tesseract";
  ocr_languages: string[];
  /**
   * This is only a placeholder that shows that a key is saved. [`saved_key`] reads the key
   * itself.
   */
  openai_api_key: string | null;
  record_unverified_browsers: boolean;
  redaction: boolean;
  screenshot_retention_days: number;
  screenshots: boolean;
  text_retention_days: number;
}
/**
 * Says when the history begins and ends, and whether capture is in a gap.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Status".
 */
export interface Status {
  /**
   * Identifies the process that is capturing the screen.
   */
  capture_pid: number | null;
  /**
   * Counts the nodes of each label.
   */
  counts: {
    [k: string]: number;
  };
  encryption: EncryptionStatus;
  /**
   * Changes whenever anything is forgotten, so that a client can drop its own copies. It is null
   * for a profile that sees only a part of the history.
   */
  epoch: string | null;
  first_frame: string | null;
  gap_cause: string | null;
  gap_since: string | null;
  home: string;
  last_frame: string | null;
  last_llm_error: string | null;
  /**
   * Says whether search goes by meaning as well as by words.
   */
  meaning: string;
  /**
   * Says what is sent to which model.
   */
  models: string[];
  paused: boolean;
  paused_until: string | null;
  running_sessions: Session[];
  /**
   * Names this machine's time zone, which schedules and agents use. A zone with no name is null.
   */
  time_zone: string | null;
  /**
   * This machine's clock is this many seconds ahead of UTC.
   */
  utc_offset: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "EncryptionStatus".
 */
export interface EncryptionStatus {
  /**
   * Says where the key is kept: `keychain`, `key_file` or `passphrase`.
   */
  key: string | null;
  /**
   * This is true if every file that holds history is encrypted.
   */
  on: boolean;
  state: EncryptionState;
}
/**
 * Holds one page of a longer result, and says where the next page starts.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Workflows".
 */
export interface Workflows {
  /**
   * If this is true, `total` and `left_out` may change when later pages are read.
   */
  estimated?: boolean;
  /**
   * Counts the rows that come after this page.
   */
  left_out: number;
  next_offset: number | null;
  rows: Workflow[];
  searched: WorkflowSearch;
  /**
   * Counts the rows of all pages together.
   */
  total: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Workflow".
 */
export interface Workflow {
  count: number;
  /**
   * The id is a hash of the steps, so it stays the same as runs are added.
   */
  id: string;
  last: string;
  name: string;
  recordings: number;
  /**
   * Lists the latest runs, newest first.
   */
  runs: WorkflowRun[];
  /**
   * Gives the median length of a run, in seconds.
   */
  secs: number;
  steps: WorkflowStep[];
  total_secs: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "WorkflowRun".
 */
export interface WorkflowRun {
  detours: number;
  end: string;
  frames: number[];
  secs: number;
  session: number | null;
  start: string;
}
/**
 * Describes a step as it was in the latest run.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "WorkflowStep".
 */
export interface WorkflowStep {
  app: string;
  /**
   * Lists the step's URL or title in earlier runs, where it was different.
   */
  earlier: string[];
  frame: number;
  kind: string | null;
  /**
   * Gives the median time spent on this step, in seconds.
   */
  secs: number;
  title: string;
  url: string | null;
  varies: boolean;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "WorkflowSearch".
 */
export interface WorkflowSearch {
  frames: number;
  /**
   * This is true if there are earlier frames, which were not searched.
   */
  limited: boolean;
  recordings: number;
  since: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "WorkflowInstructions".
 */
export interface WorkflowInstructions {
  count: number;
  filename: string;
  /**
   * The id is a hash of the steps, so it stays the same as runs are added.
   */
  id: string;
  last: string;
  markdown: string;
  name: string;
  recordings: number;
  /**
   * Lists the latest runs, newest first.
   */
  runs: WorkflowRun[];
  /**
   * Gives the median length of a run, in seconds.
   */
  secs: number;
  steps: WorkflowStep[];
  total_secs: number;
}
/**
 * What an import has done so far.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ImportReport".
 */
export interface ImportReport {
  /**
   * The number of records that were already in the history.
   */
  duplicates: number;
  events: number;
  /**
   * The number of records that the privacy rules excluded.
   */
  excluded: number;
  frames: number;
  /**
   * How many lines were read, or how many of the format's own units.
   */
  lines: number;
  /**
   * Remarks on what the importer assumed or could not read.
   */
  notes?: string[];
  /**
   * The reasons why the first few of those lines were rejected.
   */
  problems: ImportProblem[];
  /**
   * The number of lines that are not valid records.
   */
  rejected: number;
  /**
   * The number of items that were left out on purpose, for each reason.
   */
  skipped?: {
    [k: string]: number;
  };
  utterances: number;
}
/**
 * Why a line was rejected. It never quotes the line, because the line has not been masked.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ImportProblem".
 */
export interface ImportProblem {
  /**
   * The number of the line, or of the format's own unit, counted from 1.
   */
  line: number;
  message: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Answer".
 */
export interface Answer {
  answer: string | null;
  /**
   * Lists the frames that the answer cites, apart from any that were not in the evidence.
   */
  citations: Citation[];
  /**
   * Lists the utterances that the answer cites, in the same way.
   */
  cited_utterances: CitedUtterance[];
  /**
   * Says why the model gave no answer.
   */
  error: string | null;
  evidence: string;
  /**
   * Lists the ids of the frames in the evidence.
   */
  frames: number[];
  model: string | null;
  /**
   * Warns of citations that are missing or made up, or says why no model was asked.
   */
  note: string | null;
  provider: string | null;
  question: string;
  /**
   * Lists the ids of the utterances that the evidence names.
   */
  utterances: number[];
}
/**
 * Describes a frame that an answer cites.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Citation".
 */
export interface Citation {
  app: string | null;
  frame: number;
  time: string | null;
  title: string | null;
}
/**
 * Describes an utterance that an answer cites.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "CitedUtterance".
 */
export interface CitedUtterance {
  meeting: string | null;
  speaker: string | null;
  time: string | null;
  utterance: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ExplainedPack".
 */
export interface ExplainedPack {
  budget: number;
  /**
   * Lists the ids of the frames that the pack cites.
   */
  frames: number[];
  /**
   * Their texts, each followed by a line break, make up `markdown`.
   */
  lines: PackLine[];
  markdown: string;
  task: string;
  tokens: number;
  verdict: Verdict;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "PackLine".
 */
export interface PackLine {
  /**
   * Gives the evidence that the line quotes.
   */
  evidence: QuotedEvidence | null;
  /**
   * Lists the frames that the line cites.
   */
  frames: number[];
  /**
   * Says why the line was chosen, strongest reason first.
   */
  reasons: Reason[];
  /**
   * Names the section that the line is the heading of.
   */
  section: string | null;
  /**
   * Gives the id of the document or entity that the line names.
   */
  subject: string | null;
  text: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "QuotedEvidence".
 */
export interface QuotedEvidence {
  id: number;
  quote: string;
  type: EvidenceType;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Reason".
 */
export interface Reason {
  signal: Signal;
  /**
   * Lists the words that the signal found, if it looks for words.
   */
  words: string[];
}
/**
 * Describes what a change did, with details for programs and a `message` for people.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "DemoResult".
 */
export interface DemoResult {
  /**
   * This is false if the demo was already loaded.
   */
  loaded: boolean;
  message: string;
  session: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Encrypted".
 */
export interface Encrypted {
  /**
   * Says where the key is kept: `keychain`, `key_file` or `passphrase`.
   */
  key: string | null;
  /**
   * This is true if every file that holds history is encrypted.
   */
  on: boolean;
  /**
   * Opens the history and its backups without the keychain. Save it away from this machine.
   */
  recovery_key: string | null;
  state: EncryptionState;
}
/**
 * Lists what was deleted or, in a preview, what would be deleted.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ForgetResult".
 */
export interface ForgetResult {
  /**
   * Counts the entries of the access log.
   */
  access_entries: number;
  /**
   * The number of removed annotations: labels of the sessions that remain, names given by graph
   * edits, and properties set by queries.
   */
  annotations: number;
  /**
   * The number of removed frames for each app.
   */
  apps: {
    [k: string]: number;
  };
  /**
   * In a preview, this is the body of the request that deletes what the preview shows.
   */
  confirm: Confirmation | null;
  /**
   * Names those contexts.
   */
  context_names: string[];
  /**
   * Counts the saved contexts that go.
   */
  contexts: number;
  /**
   * This is false for a preview.
   */
  deleted: boolean;
  /**
   * This is true if nothing matches, in the history or outside it.
   */
  empty: boolean;
  events: number;
  /**
   * `first` and `last` are the start times of the earliest and the latest piece of evidence.
   */
  first: string | null;
  frames: number;
  last: string | null;
  memories: number;
  /**
   * Says all of this in Markdown, as the command prints it.
   */
  message: string;
  /**
   * Lists the names that count as a mention of the entity.
   */
  names: string[];
  /**
   * The number of pieces of evidence that match but stay, because they came after the preview.
   */
  newer: number;
  /**
   * Counts the affected files in the outputs folder.
   */
  outputs: number;
  /**
   * Lists outputs in the user's own folders that may also quote what is forgotten. They are not
   * deleted.
   */
  outputs_elsewhere: string[];
  /**
   * Names the pipes whose definitions contain the text.
   */
  pipes: string[];
  /**
   * Names the user's stored queries that contain the text.
   */
  queries: string[];
  repl_lines: number;
  screenshots: number;
  /**
   * The sessions that are removed entirely.
   */
  sessions: number[];
  /**
   * `since` and `until` are the times that the request was understood to mean.
   */
  since: string | null;
  until: string | null;
  utterances: number;
}
/**
 * The arguments that delete exactly what a preview showed. Its times are absolute, and it spares
 * whatever is stored after the preview.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Confirmation".
 */
export interface Confirmation {
  app: string | null;
  entity: string | null;
  matching: string | null;
  session: number | null;
  since: string | null;
  stored_before: number;
  until: string | null;
  yes: boolean;
}
/**
 * Describes what a change did, with details for programs and a `message` for people.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "BuildReportResult".
 */
export interface BuildReportResult {
  /**
   * The number of nodes and edges that the build created, changed or removed.
   */
  changed: number;
  edges: number;
  message: string;
  /**
   * The number of nodes in the graph after the build.
   */
  nodes: number;
  shards: number;
}
/**
 * Describes what a change did, with details for programs and a `message` for people.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "GraphEditResult".
 */
export interface GraphEditResult {
  edit: number;
  message: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "RemoveResult".
 */
export interface RemoveResult {
  /**
   * Gives the id of the entity.
   */
  deleted: string;
  /**
   * Gives the number by which the removal is undone. It is null for a node that a query created.
   */
  edit: number | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Refinement".
 */
export interface Refinement {
  accepted: AcceptedPatch[];
  message: string;
  model: string | null;
  provider: string | null;
  rejected: RejectedPatch[];
  removed: number;
  rounds: number;
  skipped: boolean;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "AcceptedPatch".
 */
export interface AcceptedPatch {
  edit: number;
  patch: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "RejectedPatch".
 */
export interface RejectedPatch {
  patch: string;
  reason: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Memory".
 */
export interface Memory {
  id: number;
  links: MemoryLink[];
}
/**
 * Identifies an entity that a memory mentions.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "MemoryLink".
 */
export interface MemoryLink {
  id: string;
  name: string | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "PauseResult".
 */
export interface PauseResult {
  paused: boolean;
  until: string | null;
}
/**
 * The share of a history that one agent gets. An empty list sets no limit, and a right that is not
 * given is denied.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "SavedProfile".
 */
export interface SavedProfile {
  /**
   * Shows only these apps, and the sites in `sites`.
   */
  apps: string[];
  /**
   * Shows only the last this many days, of 24 hours each.
   */
  days: number | null;
  /**
   * Hides these apps.
   */
  except_apps: string[];
  /**
   * Hides these sites with their subdomains.
   */
  except_sites: string[];
  /**
   * Up to 48 lower-case letters, digits, `-` and `_`.
   */
  name: string;
  /**
   * Whether the agent may start and stop recordings.
   */
  record: boolean;
  /**
   * Whether the agent may see screenshots.
   */
  screenshots: boolean;
  /**
   * Shows only these sites with their subdomains, and the apps in `apps` that are not browsers.
   */
  sites: string[];
  /**
   * Says when its token was made. It is null if the profile has no token.
   */
  token_created: string | null;
  /**
   * Lists the entries of `apps` and `except_apps` that match no recorded app, and so may be
   * mistyped. It is empty if the history cannot be read.
   */
  unmatched_apps: string[];
  /**
   * Whether the agent may store memories, and rebuild or refine the graph.
   */
  write: boolean;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "NewToken".
 */
export interface NewToken {
  profile: string;
  /**
   * This is true if the profile had a token, which has stopped working.
   */
  replaced: boolean;
  /**
   * Only its hash is stored, so it cannot be shown again.
   */
  token: string;
}
/**
 * Holds the result of one Cypher statement.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "QueryResult".
 */
export interface QueryResult {
  columns: string[];
  elapsed_ms: number;
  /**
   * Holds the query plan, for EXPLAIN and PROFILE.
   */
  plan?: string | null;
  /**
   * Each row has one value for each column.
   */
  rows: unknown[][];
  /**
   * Counts what the statement changed, such as `nodes_created`.
   */
  stats: {
    [k: string]: number;
  };
  warnings?: string[];
}
/**
 * Lists what was changed or, in a preview, what would be changed. It holds no secret.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "RedactResult".
 */
export interface RedactResult {
  /**
   * Counts the entries of the access log that are deleted.
   */
  access_entries: number;
  /**
   * Counts the session labels and properties that are masked, and the names and patches that go.
   */
  annotations: number;
  /**
   * This is false for a preview.
   */
  applied: boolean;
  /**
   * This is false if the setting `redaction` is off, so that only your own patterns are masked.
   */
  built_in_masks: boolean;
  /**
   * Counts the saved contexts that are masked.
   */
  contexts: number;
  excluded: EvidenceCounts;
  masked: EvidenceCounts1;
  /**
   * Counts the affected files in the outputs folder.
   */
  outputs: number;
  /**
   * Lists outputs in the user's own folders that may also quote what is forgotten. They are not
   * deleted.
   */
  outputs_elsewhere: string[];
  /**
   * Names the pipes whose definitions contain the text.
   */
  pipes: string[];
  /**
   * Names the user's stored queries that are deleted, because they quote a secret of the history.
   */
  queries: string[];
  /**
   * Counts the lines of the REPL's history that are masked.
   */
  repl_lines: number;
}
/**
 * Counts the evidence that is deleted, because its window is excluded.
 */
export interface EvidenceCounts {
  /**
   * Gives the number of frames for each app.
   */
  apps: {
    [k: string]: number;
  };
  events: number;
  frames: number;
  memories: number;
  screenshots: number;
  utterances: number;
}
/**
 * Counts the evidence that has a secret masked, and the screenshots that it loses.
 */
export interface EvidenceCounts1 {
  /**
   * Gives the number of frames for each app.
   */
  apps: {
    [k: string]: number;
  };
  events: number;
  frames: number;
  memories: number;
  screenshots: number;
  utterances: number;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ResumeResult".
 */
export interface ResumeResult {
  was_paused: boolean;
}
/**
 * A session is one recording, from its start to its stop.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "StartedSession".
 */
export interface StartedSession {
  end: string | null;
  frames: number;
  id: number;
  label: string | null;
  running: boolean;
  secs: number;
  start: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "StoppedSessions".
 */
export interface StoppedSessions {
  stopped: Session[];
}
/**
 * Describes a list after a change.
 *
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ListResult".
 */
export interface ListResult {
  added: AddedEntry[];
  /**
   * Gives the whole list.
   */
  entries: string[];
  removed: string[];
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "AddedEntry".
 */
export interface AddedEntry {
  /**
   * Names the recorded apps that an entry of excluded_apps matches. It is null for other lists,
   * and if the history cannot be read.
   */
  apps: string[] | null;
  entry: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "DeleteResult".
 */
export interface DeleteResult {
  /**
   * Gives the id or name of what was deleted.
   */
  deleted: string;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "Revoked".
 */
export interface Revoked {
  /**
   * This is false if the profile had no token.
   */
  revoked: boolean;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ErrorBody".
 */
export interface ErrorBody {
  /**
   * Names the HTTP status or, if a query failed, the kind of error.
   */
  kind: string;
  message: string;
  /**
   * Gives the start and end, in bytes, of the part of the query that caused the error.
   *
   * @minItems 2
   * @maxItems 2
   */
  span?: [number, number] | null;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "ErrorReply".
 */
export interface ErrorReply {
  error: ErrorBody;
}
/**
 * This interface was referenced by `Routes`'s JSON-Schema
 * via the `definition` "EvidenceCounts".
 */
export interface EvidenceCounts2 {
  /**
   * Gives the number of frames for each app.
   */
  apps: {
    [k: string]: number;
  };
  events: number;
  frames: number;
  memories: number;
  screenshots: number;
  utterances: number;
}
