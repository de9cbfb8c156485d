import { findSession } from '../../engine/client/find-session.js';
import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { checkDatabase } from '../../engine/store/check-database.js';
import { UsageError } from '../../engine/util/errors.js';

/** Finds an ended session whose database is intact. */
export async function findEnded(reference: string | undefined, force: boolean): Promise<Snapshot> {
  const found = await findUnused(reference, force);
  checkDatabase(found.folder);
  return found;
}

/** Finds a session whose folder may be changed, because no engine is using it. */
export async function findUnused(reference: string | undefined, force: boolean): Promise<Snapshot> {
  const found = await findSession(reference, 'read');
  const { session, state, host, target } = found;
  if (hasEnded(state) || (state === 'elsewhere' && force)) return found;
  if (state === 'elsewhere')
    throw new UsageError(`${session} may still be running on ${host}.\nCheck there. If it is over, add --force.`);
  throw new UsageError(
    `${session} is still live (${state}).\nWait for it with benchtop wait, or end it with benchtop stop or benchtop cancel.` +
      (CAPABILITIES[target].processPerSample
        ? `\nTo run a job again meanwhile: benchtop kill ${session} --sample ID --requeue`
        : ''),
  );
}
