import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLatest, useLoad } from "../lib/load";
import type { Editing, Editor, Fault } from "../widgets/editor";
import { Problem } from "./states";

interface CodeProps {
  label: string;
  text: string;
  editing?: Editing;
  fault?: Fault;
}

/** Shows Cypher with syntax colours, either read-only or in an editor. */
export function Code({ label, text, editing, fault }: CodeProps) {
  const host = useRef<HTMLDivElement>(null);
  const widget = useLoad(() => import("../widgets/editor"));
  const latest = useLatest(editing);
  const [editor, setEditor] = useState<Editor>();
  // This is the text that the editor last reported. Setting it back a moment later would undo fast
  // typing.
  const typed = useRef<string>(undefined);
  useEffect(() => {
    if (!widget.data || !host.current) return;
    const handlers: Editing = {
      onChange(text) {
        typed.current = text;
        latest.current?.onChange(text);
      },
      onRun: () => latest.current?.onRun(),
      vocabulary: () => latest.current?.vocabulary() ?? [],
    };
    const made = widget.data.createEditor(host.current, label, latest.current && handlers);
    setEditor(made);
    return made.destroy;
  }, [widget.data, label]);
  useLayoutEffect(() => {
    if (text !== typed.current) editor?.setText(text);
  }, [editor, text]);
  useEffect(() => editor?.mark(fault), [editor, fault]);
  return (
    <>
      <Problem error={widget.error} retry={widget.retry} />
      <div
        class={editing ? "code editable" : "code"}
        ref={host}
        aria-busy={!editor && !widget.error}
      />
    </>
  );
}
