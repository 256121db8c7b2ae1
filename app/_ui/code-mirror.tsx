"use client";

import { javascript, javascriptLanguage } from "@codemirror/lang-javascript";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import ReactCodeMirror from "@uiw/react-codemirror";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { completeScript } from "./script-completions";

export interface ScriptDiagnostic {
  message: string;
  line: number | null;
  /** "error" unless it is given. */
  severity?: "error" | "warning";
}

export interface CodeMirrorProps {
  value: string;
  onChange?: (value: string) => void;
  /** Its accessible name. */
  label: string;
  language?: "javascript" | "text";
  placeholder?: string;
  diagnostics?: readonly ScriptDiagnostic[];
  /** The line to mark and scroll to. */
  line?: number | null;
}

const color = (name: string): string => `var(--color-${name})`;

const HIGHLIGHTS = HighlightStyle.define([
  { tag: tags.keyword, color: color("accent") },
  { tag: [tags.string, tags.regexp], color: color("success") },
  { tag: [tags.number, tags.bool, tags.null], color: color("warning") },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: color("info") },
  { tag: tags.comment, color: color("fg-subtle") },
]);

const JAVASCRIPT = [
  javascript(),
  javascriptLanguage.data.of({ autocomplete: completeScript }),
  syntaxHighlighting(HIGHLIGHTS),
];

const THEME = EditorView.theme({
  "&": { flex: "1", minHeight: "0", fontSize: "12px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--font-geist-mono), monospace", lineHeight: "20px", flex: "1" },
  ".cm-content": { padding: "8px 0", caretColor: color("fg") },
  ".cm-gutters": { background: color("subtle"), color: color("fg-subtle"), borderColor: color("line") },
  ".cm-activeLine, .cm-activeLineGutter": { background: color("accent-soft") },
  ".cm-placeholder": { color: color("fg-subtle") },
  ".cm-tooltip, .cm-panels": { background: color("surface"), color: color("fg"), borderColor: color("line") },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: color("accent-soft"), color: color("fg") },
  ".cm-completionDetail": { color: color("fg-muted") },
});

export default function CodeMirror(props: CodeMirrorProps): ReactNode {
  const { value, onChange, label, language = "javascript", placeholder, diagnostics, line } = props;
  const [view, setView] = useState<EditorView>();
  const hasDiagnostics = diagnostics !== undefined;
  const extensions = useMemo(
    () => [
      THEME,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      language === "javascript" ? JAVASCRIPT : [],
      hasDiagnostics ? lintGutter() : [],
    ],
    [label, language, hasDiagnostics],
  );

  useEffect(() => {
    if (!view || !diagnostics) return;
    const marks = diagnostics.map(({ message, line, severity = "error" }) => ({
      ...rangeOfLine(view, line ?? 1),
      message,
      severity,
    }));
    view.dispatch(setDiagnostics(view.state, marks));
  }, [view, diagnostics]);

  useEffect(() => {
    if (!view || !line) return;
    const { from } = rangeOfLine(view, line);
    view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
  }, [view, line]);

  return (
    <ReactCodeMirror
      className="flex min-h-0 flex-1 flex-col"
      theme="none"
      value={value}
      readOnly={!onChange}
      placeholder={placeholder}
      indentWithTab={false}
      basicSetup={{
        foldGutter: false,
        drawSelection: false,
        autocompletion: language === "javascript" && Boolean(onChange),
        syntaxHighlighting: false,
        highlightActiveLine: Boolean(line),
        highlightActiveLineGutter: Boolean(line),
      }}
      extensions={extensions}
      onChange={onChange}
      onCreateEditor={setView}
    />
  );
}

function rangeOfLine({ state: { doc } }: EditorView, line: number): { from: number; to: number } {
  const { from, to } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return { from, to };
}
