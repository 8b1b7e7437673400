import '@fontsource-variable/inter/index.css';
import '@fontsource-variable/jetbrains-mono/index.css';
import './ui/tokens.css';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { App } from './app/app.tsx';
import { bindActions } from './app/bind-actions.ts';
import { followTheme } from './app/theme.ts';
import { followWindowWidth } from './app/window-width.ts';
import { connect } from './state/connection.ts';

connect();
followTheme();
followWindowWidth();
bindActions();

const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
