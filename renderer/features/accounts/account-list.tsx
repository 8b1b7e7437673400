import { Pencil, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { AccountRow } from '../../../shared/protocol/account.ts';
import { useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { orToast } from '../../state/toasts.ts';
import { showDialog } from '../../state/view-store.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { ConfirmDialog } from '../../ui/confirm-dialog.tsx';
import { Row, Rows, Section } from '../../ui/page.tsx';
import { Badge, Hint } from '../../ui/text.tsx';
import { EditAccountDialog } from './account-dialog.tsx';
import { presetOf } from './presets.ts';

function AccountLine({ account }: { account: AccountRow }) {
  const [dialog, setDialog] = useState<'edit' | 'remove' | null>(null);
  const { name, chosen, source } = account;
  const close = () => setDialog(null);
  const facts = [
    presetOf(account).name,
    account.baseUrl ?? account.region ?? account.command?.join(' '),
    source === 'environment' && 'from the environment',
  ];
  const controls = (
    <>
      {chosen ? (
        <Badge>In use</Badge>
      ) : (
        <Button aria-label={`Use ${name}`} onClick={() => orToast(call('account.choose', { name }))}>
          Use
        </Button>
      )}
      {source === 'stored' && (
        <>
          <IconButton label={`Edit ${name}`} icon={Pencil} onClick={() => setDialog('edit')} />
          <IconButton label={`Remove ${name}`} icon={Trash2} onClick={() => setDialog('remove')} />
        </>
      )}
    </>
  );
  return (
    <Row controls={controls}>
      <strong>{name}</strong>
      <Hint>{facts.filter(Boolean).join(' · ')}</Hint>
      {dialog === 'edit' && <EditAccountDialog account={account} onClose={close} />}
      {dialog === 'remove' && (
        <ConfirmDialog
          title={`Remove ${name}?`}
          verb="Remove"
          onClose={close}
          onConfirm={() => orToast(call('account.remove', { name }))}
        >
          Its key is deleted from this machine. Runs that use it can’t go on until it is added again.
        </ConfirmDialog>
      )}
    </Row>
  );
}

export function AccountList() {
  const accounts = useApp((state) => state.accounts);
  const add = (
    <Button variant={accounts.length > 0 ? 'default' : 'primary'} icon={Plus} onClick={() => showDialog('connect')}>
      Add an account
    </Button>
  );
  return (
    <Section title="Accounts" help="The account in use pays, unless you pick a model of another one." action={add}>
      <Rows>
        {accounts.map((account) => (
          <AccountLine key={account.name} account={account} />
        ))}
        {accounts.length === 0 && <Row>No model is connected. Add a key, a cloud account or a local server.</Row>}
      </Rows>
    </Section>
  );
}
