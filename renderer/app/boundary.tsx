import { Component, type ReactNode } from 'react';
import { messageOf } from '../../shared/problem.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';

/** Keeps a fault in one part of the window from blanking the rest. */
export class Boundary extends Component<{ children: ReactNode }, { fault: string | null }> {
  override state = { fault: null };

  static getDerivedStateFromError(error: unknown) {
    return { fault: messageOf(error) };
  }

  override render() {
    if (this.state.fault === null) return this.props.children;
    return (
      <Page>
        <Notice tone="error" alert actions={<Button onClick={() => location.reload()}>Reload</Button>}>
          This view could not be shown: {this.state.fault}. Your runs are not affected.
        </Notice>
      </Page>
    );
  }
}
