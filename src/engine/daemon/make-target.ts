import type { Plan } from '../protocol/plan.js';
import { CommandTarget } from '../targets/command/command-target.js';
import { HttpTarget } from '../targets/http/http-target.js';
import { SocketTarget } from '../targets/socket/socket-target.js';
import type { Target, TargetHost } from '../targets/target.js';
import { TorchServeTarget } from '../targets/torchserve/torchserve-target.js';
import { placeholdersIn } from '../util/placeholders.js';

export function makeTarget({ target, model, workers }: Plan, host: TargetHost): Target {
  switch (target.kind) {
    case 'openai':
      return new HttpTarget(
        target,
        { name: model, inCommand: placeholdersIn(workers.command ?? []).includes('model') },
        host,
      );
    case 'command':
      return new CommandTarget(host);
    case 'socket':
      return new SocketTarget(host);
    case 'torchserve':
      return new TorchServeTarget(target, (workers.gpus[0]?.length ?? 0) > 0, host);
    case 'custom':
      throw new Error('A custom target is made by the program that brings it.');
  }
}
