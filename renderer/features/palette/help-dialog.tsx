import { actionList } from '../../../shared/actions.ts';
import { showDialog, useView } from '../../state/view-store.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Keys } from '../../ui/keys.tsx';
import styles from './help.module.css';

const GROUPS = {
  Anywhere: actionList.filter(({ scope }) => scope === 'app'),
  'In background tasks': actionList.filter(({ scope }) => scope === 'pane'),
  'While writing': [
    { label: 'Send', keys: 'Enter' },
    { label: 'Start a new line', keys: 'Shift+Enter' },
    { label: 'Complete a command', keys: 'Tab' },
    { label: 'Interrupt the reply', keys: 'Escape' },
  ],
};

export function HelpDialog() {
  const open = useView((state) => state.dialog === 'help');
  return (
    <Dialog open={open} onClose={() => showDialog(null)} title="Keyboard shortcuts" wide>
      <div className={styles.groups} tabIndex={0}>
        {Object.entries(GROUPS).map(([title, shortcuts]) => (
          <div key={title}>
            <h3>{title}</h3>
            <dl>
              {shortcuts.map(
                ({ label, keys }) =>
                  keys && (
                    <div key={label}>
                      <dt>{label}</dt>
                      <dd>
                        <Keys keys={keys} />
                      </dd>
                    </div>
                  ),
              )}
            </dl>
          </div>
        ))}
      </div>
    </Dialog>
  );
}
