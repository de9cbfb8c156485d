import { expect, test } from 'vitest';
import { screenOf } from '../driver.js';
import { STAGES, sized } from '../sample-view.js';

test.each([40, 80])('at %d columns the dashboard shows the hit rate, and the groups, which scroll', (columns) => {
  const stages = STAGES.slice(0, 1).map((stage) => ({ ...stage, cache_hit_rate: 0.625 }));
  const points = stages.flatMap((stage) =>
    Array.from({ length: 40 }, (_, turn) => ({ ...stage, group: `\u001b[2Jt${turn}`, cache_hit_rate: turn / 40 })),
  );
  const view = sized(columns, 36, { stages, groups: { by: 'turn', points } });
  expect(screenOf(view)).toMatch(/prefix cache hits 62.5%.*8 Groups.*^turn .*TTFT p50.*cached.*^t1 .* 2.5%/ms);
  expect(screenOf(view)).not.toContain('t39');
  expect(screenOf(view, '8 G')).toMatch(/^t39 .* 97.5%/m);
});
