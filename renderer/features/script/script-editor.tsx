import { lazy, Suspense } from 'react';
import { call } from '../../state/connection.ts';
import type { CodeViewProps } from './code-view.tsx';
import styles from './script-editor.module.css';

const CodeView = lazy(() => import('./code-view.tsx'));

const checkScript = (script: string) => call('script.check', { script });

/** Shows a script. One that can be changed has its errors marked as the user types. */
export function ScriptEditor(props: Omit<CodeViewProps, 'check'>) {
  return (
    <div className={styles.frame}>
      <Suspense fallback={<pre className={styles.waiting}>{props.value}</pre>}>
        <CodeView {...props} check={props.onChange && checkScript} />
      </Suspense>
    </div>
  );
}
