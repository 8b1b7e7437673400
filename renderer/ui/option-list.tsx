import { type KeyboardEvent, type ReactNode, useId, useState } from 'react';
import styles from './option-list.module.css';

export interface Option {
  id: string;
  label: string;
  detail?: string;
  aside?: ReactNode;
}

/** Lets a text field steer a list while it keeps the focus. The choice goes back to the top when `query` changes. */
export function useOptionCursor(count: number, query: string) {
  const listId = useId();
  const [cursor, setCursor] = useState({ query, index: 0 });
  const index = cursor.query === query ? Math.min(cursor.index, count - 1) : 0;
  function move(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || count === 0) return;
    event.preventDefault();
    const next = (index + step + count) % count;
    setCursor({ query, index: next });
    document.getElementById(`${listId}-${next}`)?.scrollIntoView({ block: 'nearest' });
  }
  const field = count > 0 ? { 'aria-controls': listId, 'aria-activedescendant': `${listId}-${index}` } : {};
  return { listId, index, move, field };
}

interface OptionListProps<Item extends Option> {
  label: string;
  options: Item[];
  cursor: { listId: string; index: number };
  onPick: (option: Item) => void;
}

export function OptionList<Item extends Option>({ label, options, cursor, onPick }: OptionListProps<Item>) {
  return (
    <div
      id={cursor.listId}
      role="listbox"
      aria-label={label}
      className={styles.list}
      onMouseDown={(event) => event.preventDefault()}
    >
      {options.map((option, index) => (
        <div
          key={option.id}
          id={`${cursor.listId}-${index}`}
          role="option"
          aria-selected={index === cursor.index}
          className={styles.option}
          onClick={() => onPick(option)}
        >
          <span className={styles.label}>{option.label}</span>
          <span className={styles.detail}>{option.detail}</span>
          {option.aside}
        </div>
      ))}
    </div>
  );
}
