import { expect, test } from 'vitest';
import { commandsByHeading, follow, installBenchtop } from '../support/manual.js';
import { ClusterBox } from './cluster-box.js';

async function followOnCluster(commands: string[] | undefined) {
  const box = await ClusterBox.up(2);
  installBenchtop(box);
  const printed = await follow(box, commands, box.cluster.on('login'));
  await box.expectNothingLeft();
  return printed;
}

test('the tutorial on clusters', async () => {
  const printed = await followOnCluster([...commandsByHeading('docs/tutorials/cluster.md').values()].flat());
  expect(printed.match(/(?<=^Jobs +)\d+ of \d+/gm)).toEqual(['8 of 8', '4 of 4', '4 of 4', '8 of 8']);
  expect(printed).toMatch(/^ +\d +done .* n2 /m);
});

test("the README's example for Slurm", async () => {
  const printed = await followOnCluster(commandsByHeading('README.md').get('Use Slurm'));
  expect(printed).toMatch(/^Jobs +16 of 16 completed/m);
});
