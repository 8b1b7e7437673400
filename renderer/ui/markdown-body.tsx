import type { ReactNode } from 'react';
import remarkGfm from 'remark-gfm';

import ReactMarkdown, { type Components } from 'react-markdown';

function OutsideLink({ href, children }: { href?: string; children?: ReactNode }) {
  if (!href || !/^https?:\/\//i.test(href)) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

const components: Components = {
  a: OutsideLink,
  // Loading an image would send whatever the model put in its address to a stranger.
  img: ({ src, alt }) => <OutsideLink href={src}>{alt || 'Image'}</OutsideLink>,
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />,
};
const plugins = [remarkGfm];

export function MarkdownBody({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={plugins} components={components}>
      {text}
    </ReactMarkdown>
  );
}
