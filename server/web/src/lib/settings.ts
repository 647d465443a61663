export type Value = boolean | number | string | string[] | null;
export type Values = Record<string, Value | undefined>;

export interface Setting {
  key: string;
  kind: "switch" | "number" | "text" | "list" | "secret" | "provider" | "engine" | "meaning";
  label: string;
  about: string;
  /** This is a number's unit, or the placeholder of an empty field. */
  hint?: string;
}

export interface Section {
  path: string;
  name: string;
  groups: { title: string; about?: string; settings: Setting[] }[];
}

function setting(
  key: string,
  kind: Setting["kind"],
  label: string,
  about: string,
  hint?: string,
): Setting {
  return { key, kind, label, about, hint };
}

export const SECTIONS: Section[] = [
  {
    path: "capture",
    name: "Capture",
    groups: [
      {
        title: "When",
        settings: [
          setting(
            "always_on",
            "switch",
            "Always on",
            "Capture between recordings too, while Chronicle is serving.",
          ),
          setting(
            "capture_interval",
            "number",
            "Interval",
            "The time between two looks at the screen.",
            "seconds",
          ),
          setting(
            "idle_threshold",
            "number",
            "Away after",
            "Capture rests after this long without input. 0 for never.",
            "seconds",
          ),
        ],
      },
      {
        title: "What",
        settings: [
          setting("screenshots", "switch", "Screenshots", "Keep a picture of the focused window."),
          setting("clipboard", "switch", "Clipboard", "Record the text that you copy."),
          setting("ocr", "switch", "OCR", "Read text from pixels where an app exposes none."),
          setting("ocr_engine", "engine", "OCR engine", "macOS and Windows have their own."),
          setting(
            "ocr_languages",
            "list",
            "OCR languages",
            "By name or by code. With none, it follows your locale.",
            "German",
          ),
        ],
      },
    ],
  },
  {
    path: "privacy",
    name: "Privacy",
    groups: [
      {
        title: "Never recorded",
        about:
          "Besides password managers, system settings and private windows. What is already stored stays.",
        settings: [
          setting(
            "excluded_apps",
            "list",
            "Excluded apps",
            "By whole words of the app's name.",
            "Signal",
          ),
          setting(
            "excluded_sites",
            "list",
            "Excluded sites",
            "With their subdomains. A path narrows it.",
            "bank.example",
          ),
          setting(
            "excluded_titles",
            "list",
            "Excluded titles",
            "Windows with these words in their title.",
            "salary",
          ),
          setting(
            "record_unverified_browsers",
            "switch",
            "Record browser windows that may be private",
            "Some browsers do not say whether a window is private. While this is off, only the app and the time are kept.",
          ),
        ],
      },
      {
        title: "Masking",
        about: "Done before anything is written, in text, titles, addresses and screenshots.",
        settings: [
          setting(
            "redaction",
            "switch",
            "Mask secrets",
            "Email addresses, keys, tokens, passwords and card numbers.",
          ),
          setting(
            "mask_patterns",
            "list",
            "Your own patterns",
            "Regular expressions to mask too.",
            "EMP-\\d{6}",
          ),
        ],
      },
    ],
  },
  {
    path: "models",
    name: "Models",
    groups: [
      {
        title: "Local model",
        settings: [
          setting(
            "meaning_model",
            "meaning",
            "Model for search",
            "The English one is a smaller download.",
          ),
        ],
      },
      {
        title: "Graph and context files",
        about: "Optional. A model can refine the graph and write context files.",
        settings: [
          setting(
            "llm_provider",
            "provider",
            "Provider",
            "CHRONICLE_LLM overrides this.",
            "OpenAI, if it has a key",
          ),
          setting("llm_model", "text", "Model", "Empty for the provider's default."),
          setting("llm_base_url", "text", "Address", "Empty for the provider's own."),
          setting(
            "llm_auto_tune",
            "switch",
            "Refine after each recording",
            "Otherwise only when you ask.",
          ),
        ],
      },
      {
        title: "Ask",
        settings: [
          setting(
            "ask_provider",
            "provider",
            "Provider for Ask",
            "Who answers your questions.",
            "The same as above",
          ),
          setting("ask_model", "text", "Model for Ask", "Empty for the default."),
          setting("ask_base_url", "text", "Address for Ask", "Empty for the default."),
        ],
      },
      {
        title: "Keys",
        about: "A saved key is never shown again. One in the environment comes first.",
        settings: [
          setting("openai_api_key", "secret", "OpenAI key", "Or set OPENAI_API_KEY."),
          setting("anthropic_api_key", "secret", "Anthropic key", "Or set ANTHROPIC_API_KEY."),
        ],
      },
      {
        title: "Limits",
        settings: [
          setting("llm_daily_calls", "number", "Calls a day", "0 for no limit.", "calls"),
          setting(
            "llm_prompt_tokens",
            "number",
            "Size of a prompt",
            "Empty for 8,000, or 3,000 with a local model.",
            "tokens",
          ),
          setting("llm_timeout", "number", "Time for a reply", "For each try.", "seconds"),
        ],
      },
    ],
  },
  {
    path: "data",
    name: "Data",
    groups: [
      {
        title: "Keeping",
        settings: [
          setting(
            "screenshot_retention_days",
            "number",
            "Keep screenshots for",
            "0 for ever.",
            "days",
          ),
          setting(
            "text_retention_days",
            "number",
            "Keep text for",
            "Frames, events and speech; the graph stays. 0 for ever.",
            "days",
          ),
          setting(
            "disk_cap_gb",
            "number",
            "Disk cap",
            "The oldest screenshots go first. 0 for no limit.",
            "GB",
          ),
          setting(
            "graph_half_life_hours",
            "number",
            "Half-life",
            "How fast old work fades in the graph. Empty for 72, 0 for never.",
            "hours",
          ),
        ],
      },
    ],
  },
];
