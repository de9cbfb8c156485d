import { FolderSession } from '../../engine/client/session-handle.js';
import type { Control } from '../../engine/protocol/control.js';
import { print } from './output/print.js';

/** Connects to a session for as long as `use` takes. */
export async function withSession<Result>(
  folder: string,
  use: (session: FolderSession) => Promise<Result>,
): Promise<Result> {
  const session = new FolderSession(folder);
  try {
    return await use(session);
  } finally {
    session.close();
  }
}

/** Sends controls at once, and prints each answer. A refusal is thrown only after all the others have been answered. */
export async function sendControls(folder: string, controls: Control[]): Promise<void> {
  const results = await withSession(folder, (session) =>
    Promise.allSettled(controls.map(async (each) => print(await session.control(each)))),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
