import type { ReactElement } from 'react';
import { hasEnded, type StagePoint } from '../../../engine/protocol/snapshot.js';
import { formatFixed, formatShare } from '../../../engine/util/format.js';
import { missCauses } from '../../../engine/wording/slo.js';
import { missedBounds, stagesOf } from '../../state/stages.js';
import { type LoadedView, sampleNoun } from '../../state/view.js';
import { printable } from '../../text/cells.js';
import { isNarrow } from '../../text/size.js';
import { Row } from '../common/boxes.js';
import { type StatList, type StatProps, Stats, Styled } from '../common/text.js';

/** How the stage under way stands against the SLO. An ended session of several stages has a count instead. */
export function SloRow({ view, columns }: { view: LoadedView; columns: number }): ReactElement {
  const { slo, state } = view.snapshot;
  const all = stagesOf(view);
  const judged = all.filter(({ met }) => met !== null);
  const counted = hasEnded(state) && all.length > 1 && judged.length > 0;
  const stages = counted ? judged : all.slice(-1);
  const [stage] = stages;
  const met = judged.filter((each) => each.met).length;
  const share: StatProps = counted
    ? { label: 'SLO met in ', value: `${met} of ${judged.length}` }
    : { label: 'SLO ', value: formatShare(stage?.attainment ?? null).padStart(isNarrow({ columns }) ? 0 : 5) };
  const verdict = counted
    ? missedBy(
        view,
        stages.filter((each) => !each.met),
        'bad',
        'missed',
      )
    : verdictOf(view, stage);
  const others = (slo ?? []).filter((bound) => !missedBounds(stages).includes(bound));
  const rest: StatList = [
    !counted && { label: 'goodput ', value: formatFixed(stage?.goodput_per_s ?? null).padStart(4), unit: '/s' },
    others.length > 0 && { as: 'dim', value: printable(others.join(', ')) },
  ];
  return (
    <Row width={columns}>
      <Styled>
        <Stats of={[share, verdict && { ...verdict, label: '  ' }]} />
      </Styled>
      <Stats of={rest} />
    </Row>
  );
}

/** A stage that has no verdict yet has its misses pointed out, once they are more than the SLO allows. */
function verdictOf(view: LoadedView, stage: StagePoint | undefined): StatProps | null {
  if (stage?.met) return { as: 'good', value: 'met' };
  if (stage?.met === false) return missedBy(view, [stage], 'bad', 'MISSED');
  return stage?.missed_so_far ? missedBy(view, [stage], 'warning', 'missed so far') : null;
}

function missedBy(view: LoadedView, stages: StagePoint[], as: 'bad' | 'warning', word: string): StatProps | null {
  const failed = stages.reduce((sum, stage) => sum + stage.failed, 0);
  return stages.length === 0
    ? null
    : { as, value: printable(`${word}: ${missCauses(missedBounds(stages), failed, sampleNoun(view))}`) };
}
