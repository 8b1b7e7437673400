import { useState } from 'react';
import { formatUsd } from '../../../../shared/format.ts';
import type { ModelChoice } from '../../../../shared/protocol/model.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { call } from '../../../state/connection.ts';
import { orToast } from '../../../state/toasts.ts';
import { useQuery } from '../../../state/use-query.ts';
import { Button } from '../../../ui/button.tsx';
import { Hint } from '../../../ui/text.tsx';
import { ModelSelect } from '../../accounts/model-select.tsx';
import styles from './run-view.module.css';

export function PilotChoices({ run }: { run: RunRow }) {
  const [model, setModel] = useState<ModelChoice>();
  const { data: choices, current } = useQuery('run.capChoices', model ? { runId: run.id, model } : null);
  const price = choices?.onModel
    ? `About ${formatUsd(choices.onModel.usd)} on this model.`
    : 'This model costs no less.';
  return (
    <div className={styles.choices}>
      <div className={styles.rest}>
        <ModelSelect
          label="Model for the rest"
          emptyLabel="On the same model"
          value={model ?? null}
          onChange={(choice) => setModel(choice ?? undefined)}
        />
        <Button variant="primary" onClick={() => orToast(call('run.resume', { runId: run.id, model }))}>
          Run the rest
        </Button>
      </div>
      <Hint>{choices && current ? price : 'To correct them first, send a note below.'}</Hint>
    </div>
  );
}
