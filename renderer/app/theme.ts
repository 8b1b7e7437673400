import { settingValue, useConfig } from '../state/config-store.ts';

/** The last choice is kept in the window too, so that it opens in the right colours before the settings arrive. */
export function followTheme(): void {
  const systemDark = matchMedia('(prefers-color-scheme: dark)');
  function apply(): void {
    const chosen = String(settingValue(useConfig.getState(), 'theme') ?? localStorage.getItem('theme') ?? 'system');
    localStorage.setItem('theme', chosen);
    const dark = chosen === 'system' ? systemDark.matches : chosen === 'dark';
    document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  }
  apply();
  systemDark.addEventListener('change', apply);
  useConfig.subscribe(apply);
}
