import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { Hint, KeyHelp } from '../state/binding.js';
import { GAP_COLUMNS, type Layout, type Place } from '../state/layout.js';
import { promptOf } from '../state/questions.js';
import { noticesOf } from '../state/status.js';
import { isLoaded, type LoadedView, PANE_NAMES, type View } from '../state/view.js';
import { Stack } from './common/boxes.js';
import { Help } from './common/help.js';
import { Footer } from './common/keys.js';
import { StatusArea } from './common/prompt.js';
import { Styled } from './common/text.js';
import { Header } from './header/header.js';
import { paneOf } from './panes/all.js';

interface DashboardProps {
  view: View;
  layout: Layout;
  bindings: readonly KeyHelp[];
  hints: Hint[];
  /** Is told the height of the open help or details. */
  onMeasure(rows: number): void;
}

/** The whole screen. It is one row shorter than the terminal, which a frame of full height would scroll. */
export function Dashboard({ view, layout, bindings, hints, onMeasure }: DashboardProps): ReactElement {
  const {
    size: { columns },
    ui,
    ascii,
  } = view;
  const { headerRows, bodyRows, statusRows, stacks } = layout;
  return (
    <Stack width={columns} overflowX="hidden">
      {isLoaded(view) && <Header view={view} rows={headerRows} />}
      <Box height={bodyRows} flexShrink={0} columnGap={GAP_COLUMNS} display={bodyRows > 0 ? 'flex' : 'none'}>
        {ui.helpRow !== null ? (
          <Help
            bindings={bindings}
            box={{ columns, rows: bodyRows - 1, focused: true }}
            scroll={{ top: ui.helpRow, onMeasure }}
            ascii={ascii}
          />
        ) : isLoaded(view) ? (
          stacks.map((places, index) => (
            <Stack key={index}>
              {places.map((place) => (
                <PlacedPane key={place.name} view={view} place={place} onMeasure={onMeasure} />
              ))}
            </Stack>
          ))
        ) : (
          <Styled as="dim">Waiting for the engine…</Styled>
        )}
      </Box>
      <StatusArea
        rows={statusRows}
        notices={noticesOf(view)}
        prompt={promptOf(view)}
        columns={columns}
        ascii={ascii}
        footer={<Footer hints={hints} columns={columns} ascii={ascii} />}
      />
    </Stack>
  );
}

function PlacedPane({
  view,
  place,
  onMeasure,
}: { view: LoadedView; place: Place } & Pick<DashboardProps, 'onMeasure'>): ReactElement | null {
  const { name, columns, rows } = place;
  const { focus, detailRow } = view.ui;
  if (name === 'detail') {
    const Detail = paneOf(view, focus).detail?.Component;
    const box = { columns, rows, focused: detailRow !== null };
    return Detail ? <Detail view={view} box={box} scroll={{ top: detailRow ?? 0, onMeasure }} /> : null;
  }
  const { Component } = paneOf(view, name);
  const number = view.options.pane === null ? PANE_NAMES.indexOf(name) + 1 : undefined;
  return <Component view={view} box={{ columns, rows, number, focused: name === focus && detailRow === null }} />;
}
