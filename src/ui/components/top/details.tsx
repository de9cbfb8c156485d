import type { ReactElement } from 'react';
import { gpuIdOf } from '../../../engine/protocol/gpu-id.js';
import { formatMemory, formatPercent, UNKNOWN } from '../../../engine/util/format.js';
import type { PaneBox, Scroll } from '../../state/pane.js';
import { INITIAL_TOP_UI, type TopView } from '../../state/top.js';
import { selectedItem } from '../../state/top-cursor.js';
import { commandOf, ownerName, type ProcessRow, pidOn, processRows } from '../../state/top-processes.js';
import { printable } from '../../text/cells.js';
import { processState } from '../../text/gpu-words.js';
import { clamp, formatAge } from '../../text/numbers.js';
import { Flow, Section } from '../common/boxes.js';
import { gpuNotes } from '../common/gpu-table.js';
import { PaneFrame, ScrollPane } from '../common/pane-frame.js';
import { gpuStats } from '../common/stats.js';
import { Table } from '../common/table.js';
import { Paragraph, type StatList, Stats } from '../common/text.js';
import { GpuChart, historyLegend } from './history.js';
import { processColumns } from './processes.js';

/** What Enter shows of a GPU or a process. */
export function Details({ view, box, scroll }: { view: TopView; box: PaneBox; scroll: Scroll }): ReactElement {
  const item = selectedItem(view);
  const { gpus, sampler, history } = view.machine;
  const process = item?.pane === 'processes' ? item.process : undefined;
  const gpu = item?.pane === 'gpus' ? item.gpu : gpus.find((each) => process && gpuIdOf(each) === gpuIdOf(process));
  if (gpu === undefined)
    return <PaneFrame box={box} title="Process" empty="This process has left the GPU, or is filtered out." />;
  const id = gpuIdOf(gpu);
  const listed = processRows(view.machine, INITIAL_TOP_UI).filter((row) => gpuIdOf(row) === id);
  return (
    <ScrollPane
      box={box}
      title={process ? `Process ${pidOn(process)}` : `GPU ${id}`}
      notes={gpuNotes([gpu], sampler)}
      scroll={scroll}
    >
      <Flow>
        <Stats
          of={
            process ? processStats(process) : [{ as: 'bold', value: printable(gpu.name ?? UNKNOWN) }, ...gpuStats(gpu)]
          }
        />
      </Flow>
      {process && (
        <Section title="Command">
          <Paragraph columns={box.columns}>{commandOf(process) ?? UNKNOWN}</Paragraph>
        </Section>
      )}
      {!process && listed.length > 0 && (
        <Section title="Processes">
          <Table columns={processColumns(view)} items={listed} width={box.columns} gap={1} heading />
        </Section>
      )}
      <Flow marginTop={1}>
        <GpuChart
          id={id}
          history={history?.get(id)}
          totalMb={gpu.memory_total_mb}
          columns={box.columns}
          rows={clamp(box.rows - 9, 5, 16)}
        />
        <Stats of={historyLegend(box.columns)} />
      </Flow>
    </ScrollPane>
  );
}

function processStats(row: ProcessRow): StatList {
  const { user, detail, memory_used_mb } = row;
  const memory = (valueMb: number | null): string => (valueMb === null ? UNKNOWN : formatMemory(valueMb));
  return [
    { label: 'user ', value: printable(user ?? UNKNOWN), unit: ` (${printable(ownerName(row))})` },
    detail && { label: 'state ', value: processState(detail.state), as: detail.state === 'T' ? 'warning' : null },
    detail && { label: 'age ', value: formatAge(detail.age_s) },
    { label: 'GPU memory ', value: memory(memory_used_mb) },
    detail && { label: 'RAM ', value: memory(detail.memory_rss_mb) },
    detail && { label: 'CPU ', value: formatPercent(detail.cpu_percent) },
  ];
}
