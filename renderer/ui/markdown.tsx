import { lazy, memo, Suspense } from 'react';
import styles from './markdown.module.css';

const MarkdownBody = lazy(() => import('./markdown-body.tsx'));

/** Parsing is synchronous, so longer text is shown as it is rather than freezing the window. */
const MAX_PARSED_LENGTH = 100_000;

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const plain = <p className={styles.plain}>{text}</p>;
  return (
    <div className={styles.markdown}>
      <Suspense fallback={plain}>{text.length > MAX_PARSED_LENGTH ? plain : <MarkdownBody text={text} />}</Suspense>
    </div>
  );
});
