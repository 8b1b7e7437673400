import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { javascript } from '@codemirror/lang-javascript';
import { bracketMatching } from '@codemirror/language';
import { type Diagnostic, linter } from '@codemirror/lint';
import { unifiedMergeView } from '@codemirror/merge';
import { EditorState, type Extension, type Text } from '@codemirror/state';
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { useEffect, useEffectEvent, useRef } from 'react';
import type { ScriptError } from '../../../shared/protocol/workflow.ts';
import { codeTheme } from './code-theme.ts';

export interface CodeViewProps {
  value: string;
  /** Without it, the script is read-only. */
  onChange?: (value: string) => void;
  /** An earlier text, to show the differences from. */
  original?: string;
  markedLine?: number;
  /** Finds the errors to mark as the user types. */
  check?: (script: string) => Promise<ScriptError[]>;
}

const lineAt = (doc: Text, line = 1) => doc.line(Math.min(Math.max(line, 1), doc.lines));

function toDiagnostic(doc: Text, error: ScriptError): Diagnostic {
  const line = lineAt(doc, error.line);
  const from = Math.max(line.from, Math.min(line.from + (error.column ?? 1) - 1, line.to - 1));
  return { from, to: line.to, severity: 'error', message: error.message };
}

function markLine(line: number): Extension {
  const mark = Decoration.line({ class: 'cm-markedLine' });
  return EditorView.decorations.compute(['doc'], ({ doc }) => Decoration.set(mark.range(lineAt(doc, line).from)));
}

const basics = [
  codeTheme,
  lineNumbers(),
  highlightSpecialChars({ addSpecialChars: /\p{Cf}/gu }),
  history(),
  bracketMatching(),
  javascript(),
  keymap.of([...defaultKeymap, ...historyKeymap]),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ 'aria-label': 'Script', tabindex: '0' }),
];

export default function CodeView({ value, onChange, original, markedLine, check }: CodeViewProps) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const readOnly = !onChange;
  const currentValue = useEffectEvent(() => value);
  const edited = useEffectEvent((text: string) => text !== value && onChange?.(text));
  const findErrors = useEffectEvent(async (doc: Text) =>
    ((await check?.(doc.toString())) ?? []).map((error) => toDiagnostic(doc, error)),
  );

  useEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror adopts its style sheets, which the content security policy allows.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const extensions = [
      basics,
      EditorState.readOnly.of(readOnly),
      EditorView.updateListener.of((update) => update.docChanged && edited(update.state.doc.toString())),
      linter(({ state }) => findErrors(state.doc), { delay: 250 }),
      original === undefined ? [] : unifiedMergeView({ original, mergeControls: false }),
      markedLine === undefined ? [] : markLine(markedLine),
    ];
    const editor = new EditorView({ doc: currentValue(), extensions, root, parent: root });
    if (markedLine !== undefined) {
      editor.dispatch({
        effects: EditorView.scrollIntoView(lineAt(editor.state.doc, markedLine).from, { y: 'center' }),
      });
    }
    view.current = editor;
    return () => editor.destroy();
  }, [readOnly, original, markedLine]);

  useEffect(() => {
    const state = view.current?.state;
    if (!state || state.doc.eq(state.toText(value))) return;
    view.current?.dispatch({ changes: { from: 0, to: state.doc.length, insert: value } });
  }, [value]);

  return <div ref={host} />;
}
