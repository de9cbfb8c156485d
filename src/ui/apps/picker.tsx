import { useApp } from 'ink';
import { type ReactElement, useEffect, useReducer, useState } from 'react';
import type { Snapshot } from '../../engine/protocol/snapshot.js';
import { Picker } from '../components/picker.js';
import { useKeys, useTerminal, useTerminalEvent } from '../hooks/use-terminal.js';
import { PICKER_BINDINGS, type PickerState } from '../keys/picker-bindings.js';
import { hintsOf } from '../state/binding.js';
import { mount } from '../terminal/mount.js';

/** Lets the user choose one of several sessions. Resolves with `null` if they leave instead. */
export function pickSession(sessions: Snapshot[]): Promise<Snapshot | null> {
  return mount(<App sessions={sessions} />);
}

function App({ sessions }: { sessions: Snapshot[] }): ReactElement {
  const { exit } = useApp();
  const terminal = useTerminal();
  const [size, setSize] = useState(terminal.size);
  const [state, press] = useReducer(reduce, { sessions, selected: 0 });

  useKeys(press);
  useTerminalEvent('resize', () => setSize(terminal.size));
  useTerminalEvent('lost', () => exit(null));
  useEffect(() => {
    if (state.choice !== undefined) exit(state.choice);
  }, [state.choice, exit]);

  return <Picker {...state} size={size} hints={hintsOf(PICKER_BINDINGS, state)} ascii={terminal.theme.ascii} />;
}

function reduce(state: PickerState, key: string): PickerState {
  if (state.choice !== undefined) return state;
  return { ...state, ...PICKER_BINDINGS.find(({ keys }) => keys.includes(key))?.run?.(state, key) };
}
