import { type ComponentType, memo } from 'react';
import { create } from 'zustand';
import styles from './markdown.module.css';

// The parser loads beside the first screen. React's `lazy` would show each first reply unformatted for 300 ms.
const useParser = create<{ Body?: ComponentType<{ text: string }> }>(() => ({}));
import('./markdown-body.tsx').then(({ MarkdownBody }) => useParser.setState({ Body: MarkdownBody }), reportError);

/** Parsing is synchronous, so longer text is shown as it is rather than freezing the window. */
const MAX_PARSED_LENGTH = 100_000;

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const { Body } = useParser();
  return (
    <div className={styles.markdown}>
      {Body && text.length <= MAX_PARSED_LENGTH ? <Body text={text} /> : <p className={styles.plain}>{text}</p>}
    </div>
  );
});
