import { defineConfig } from '@playwright/test';
import { findBrowser } from '../scripts/browser.ts';

export default defineConfig({
  testMatch: '**/*.spec.ts',
  outputDir: '../test-results',
  timeout: 60_000,
  expect: { timeout: 15_000 },
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    actionTimeout: 15_000,
    viewport: { width: 1360, height: 860 },
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: findBrowser(), args: ['--disable-gpu', '--disable-quic'] },
  },
});
