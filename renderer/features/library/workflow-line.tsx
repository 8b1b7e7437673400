import { ChevronRight, CircleAlert } from 'lucide-react';
import type { ScriptError, WorkflowRow } from '../../../shared/protocol/workflow.ts';
import { Badge } from '../../ui/text.tsx';
import styles from './library.module.css';

export function errorText({ message, line }: ScriptError): string {
  return line === undefined ? message : `Line ${line}: ${message}`;
}

export function WorkflowLine({
  row: { name, meta, error, shadowed },
  onOpen,
}: {
  row: WorkflowRow;
  onOpen: () => void;
}) {
  return (
    <li>
      <button type="button" className={styles.workflow} onClick={onOpen}>
        <span className={styles.words}>
          <strong>/{name}</strong> <span>{error ? errorText(error) : meta?.description}</span>{' '}
          <small>{meta?.phases.map(({ title }) => title).join(' › ')}</small>
        </span>
        {error && <CircleAlert size={16} className={styles.broken} role="img" aria-label="Broken" />}
        {shadowed && <Badge>Overridden</Badge>}
        <ChevronRight size={16} aria-hidden />
      </button>
    </li>
  );
}
