import { type Action, type ActionId, actions } from '../../shared/actions.ts';
import styles from './keys.module.css';

const NAMES: Record<string, string> = navigator.userAgent.includes('Mac')
  ? { Mod: '⌘', Shift: '⇧', Escape: 'Esc' }
  : { Mod: 'Ctrl', Escape: 'Esc' };

const namesOf = (keys: string) => keys.split('+').map((key) => NAMES[key] ?? key);

export function tooltipOf(id: ActionId): string {
  const { label, keys }: Action = actions[id];
  return keys ? `${label} (${namesOf(keys).join('+')})` : label;
}

export function Keys({ keys }: { keys: string }) {
  return (
    <span className={styles.keys}>
      {namesOf(keys).map((name) => (
        <kbd key={name}>{name}</kbd>
      ))}
    </span>
  );
}
