import { withSession } from '../../engine/client/session-handle.js';
import type { Control } from '../../engine/protocol/control.js';
import { print } from './output/print.js';

/** Sends controls at once, and prints each answer. A refusal is thrown only after all the others have been answered. */
export async function sendControls(folder: string, controls: Control[]): Promise<void> {
  const results = await withSession(folder, (session) =>
    Promise.allSettled(controls.map(async (each) => print(await session.control(each)))),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
