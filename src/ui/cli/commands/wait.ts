import { findSession } from '../../../engine/client/find-session.js';
import { FolderSession } from '../../../engine/client/session-handle.js';
import { EXIT } from '../../../engine/util/errors.js';
import type { Args } from '../command.js';
import { printEnd, untilEnded } from '../watch.js';

export async function wait({ words: [reference] }: Args): Promise<number> {
  const session = new FolderSession((await findSession(reference, 'read')).folder);
  const last = await untilEnded(session).finally(() => session.close());
  return last === null ? EXIT.detached : printEnd(last);
}
