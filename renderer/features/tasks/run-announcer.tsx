import { useEffect, useState } from 'react';
import { useApp } from '../../state/app-store.ts';
import { announcement } from './announcements.ts';

export function RunAnnouncer() {
  const [text, setText] = useState('');
  useEffect(
    () =>
      useApp.subscribe(({ runs }, before) => {
        if (runs === before.runs) return;
        const news = [...runs.values()].flatMap((run) => announcement(before.runs.get(run.id), run) ?? []);
        if (news.length > 0) setText(news.join(' '));
      }),
    [],
  );
  return (
    <div className="sr-only" aria-live="polite">
      {text}
    </div>
  );
}
