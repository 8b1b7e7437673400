import { Menu as Base } from '@base-ui/react/menu';
import type { LucideIcon } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';
import styles from './menu.module.css';

interface MenuProps {
  trigger: ReactElement;
  align?: 'start' | 'end';
  /** The landmark that the open menu belongs to. */
  container?: HTMLElement | null;
  children: ReactNode;
}

export function Menu({ trigger, align = 'start', container, children }: MenuProps) {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} />
      <Base.Portal container={container}>
        <Base.Positioner className={styles.layer} positionMethod="fixed" sideOffset={4} align={align}>
          <Base.Popup className={styles.popup}>{children}</Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}

interface MenuItemProps {
  icon?: LucideIcon;
  disabled?: boolean;
  onClick: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, children, ...item }: MenuItemProps) {
  return (
    <Base.Item className={styles.item} {...item}>
      {Icon && <Icon size={16} aria-hidden />}
      {children}
    </Base.Item>
  );
}

export function MenuSeparator() {
  return <Base.Separator className={styles.separator} />;
}
