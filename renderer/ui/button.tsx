import type { LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';
import styles from './button.module.css';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'default' | 'quiet' | 'danger';
  icon?: LucideIcon;
}

export function Button({ variant = 'default', icon: Icon, className = '', children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`${styles.button} ${className}`} data-variant={variant} {...rest}>
      {Icon && <Icon size={14} aria-hidden />}
      {children}
    </button>
  );
}

interface IconButtonProps extends Omit<ButtonProps, 'children'> {
  label: string;
  icon: LucideIcon;
}

export function IconButton({ label, icon: Icon, className = '', ...rest }: IconButtonProps) {
  return (
    <Button variant="quiet" className={`${styles.square} ${className}`} aria-label={label} title={label} {...rest}>
      <Icon size={16} aria-hidden />
    </Button>
  );
}
