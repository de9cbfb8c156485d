import type { Prepared } from '../plan/plan.js';
import type { GridHost } from '../session/grid-runner.js';
import type { Session } from '../session/session.js';
import { MemoryWait } from '../telemetry/memory-wait.js';
import type { Sampler } from '../telemetry/sampler/sampler.js';
import type { Telemetry } from '../telemetry/telemetry.js';
import type { ServedModel } from './served-model.js';

interface GridHostParts extends Pick<Prepared, 'reshape'>, Pick<GridHost, 'plan' | 'history'> {
  sampler: Sampler;
  telemetry: Telemetry;
  model: ServedModel;
  session(): Session;
}

/** Moves the engine's parts from one configuration of a grid to the next. */
export function gridHost({ plan, history, reshape, sampler, telemetry, model, session }: GridHostParts): GridHost {
  const memory = new MemoryWait(
    () => sampler.probe(),
    (warning) => session().warn(warning),
  );
  return {
    plan,
    history,
    gpuMemoryIsBack: () => memory.untilBack([...session().config.gpus.flat(), ...telemetry.gpus.seen]),
    enter(config, rows, restarted) {
      reshape(config.params, rows);
      if (restarted || config.model !== null) model.name = config.model;
      if (!restarted) return;
      telemetry.gpus.reassign(config.gpus);
      telemetry.servers.poll(session().workers, session().parts.target);
    },
  };
}
