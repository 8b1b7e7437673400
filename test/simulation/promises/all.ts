import type { Promises } from '../contract.ts';
import { agreementPromises } from './agreement.ts';
import { safetyPromises } from './safety.ts';
import { spendPromises } from './spend.ts';
import { setupPromises } from './setup.ts';
import { stepPromises } from './steps.ts';
import { steeringPromises } from './steering.ts';
import { freshnessPromises } from './freshness.ts';

export const PROMISES: Promises = {
  'a choice does what it says'({ step }) {
    if (!step.crash) for (const expectation of step.expectations) expectation();
  },
  ...setupPromises,
  ...safetyPromises,
  ...stepPromises,
  ...freshnessPromises,
  ...spendPromises,
  ...steeringPromises,
  ...agreementPromises,
};
