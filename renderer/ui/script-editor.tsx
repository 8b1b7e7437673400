import { lazy, Suspense } from 'react';
import type { CodeViewProps } from './code-view.tsx';
import styles from './script-editor.module.css';

const CodeView = lazy(() => import('./code-view.tsx'));

export function ScriptEditor(props: CodeViewProps) {
  return (
    <div className={styles.frame}>
      <Suspense fallback={<pre className={styles.waiting}>{props.value}</pre>}>
        <CodeView {...props} />
      </Suspense>
    </div>
  );
}
