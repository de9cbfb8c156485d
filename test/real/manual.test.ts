// Runs the commands of the README and the tutorials. Those for Slurm are in test/cluster, and those for npm in packaging.test.ts.
import { expect, onTestFinished, test } from 'vitest';
import { Box } from '../support/box.js';
import { commandsByHeading, follow, installBenchtop } from '../support/manual.js';
import { NvmlStandIn } from '../support/nvml.js';

/** A machine whose driver lists no GPU until `addGpus`. */
function newMachine() {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  nvml.script({ gpus: [] });
  const box = new Box(nvml.env);
  installBenchtop(box);
  return { box, addGpus: () => nvml.script({ gpus: [{}, {}, {}] }) };
}

async function followTutorial(name: string) {
  const { box, addGpus } = newMachine();
  let printed = '';
  for (const [heading, commands] of [...commandsByHeading(`docs/tutorials/${name}.md`)].slice(1)) {
    if (heading === 'On real GPUs') addGpus();
    printed += await follow(box, commands);
  }
  await box.expectNothingLeft();
  return printed;
}

test('the tutorial on servers', async () => {
  const printed = await followTutorial('server');
  expect(printed).toMatch(/^2 concurrency 64 /m);
  expect(printed).toMatch(/^Max load /m);
  expect(printed).toMatch(/^Best +seqs=.*\(configuration \d\)/m);
  expect(printed).toMatch(/^workers +1 +2$/m);
  expect(printed).toMatch(/vllm serve Qwen\/Qwen3-8B .* --max-num-seqs \d+$/m);
});

test('the tutorial on jobs', async () => {
  const printed = await followTutorial('jobs');
  expect(printed).toMatch(/^job .*note\n +3 +done +0\.01 /m);
  expect(printed).toMatch(/^Error: the loss diverged/m);
  expect(printed).toMatch(/^queue-\w+ +COMPLETED.*\n\nJobs +2 of 2 completed/m);
  expect(printed).toMatch(/^seeds-\w+ +COMPLETED.*\n\nJobs +4 of 4 completed/m);
});

test("the README's examples for one machine", async () => {
  const { box, addGpus } = newMachine();
  addGpus();
  const readme = commandsByHeading('README.md');
  const section = (heading: string) => follow(box, readme.get(heading));

  expect(await section('Benchmark a vLLM server')).toMatch(/^TTFT .* ms/m);
  expect(await section('Find its best configuration')).toMatch(/^Best +seqs=/m);
  expect(await section('Queue training jobs')).toMatch(/^Jobs +6 of 6 completed/m);
  await box.ok('wait', 'queue', '--strict');
  expect(await section('Watch the machine')).toMatch(/^ok .*Node\.js/m);
  await box.expectNothingLeft();
});
