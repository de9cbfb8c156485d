import type { Params } from '../protocol/plan.js';
import type { ConfigFigures, MaxLoad } from '../protocol/report.js';
import type { ComparedRun } from './run.js';
import type { RunLevel } from './stages.js';

/** The part of a session that ran on one server configuration. */
interface Measured {
  levels: RunLevel[];
  max_load: MaxLoad | null;
  /** Only a configuration of a grid has an outcome, and only if that grid lists it. */
  outcome?: ConfigFigures['outcome'];
}

/** The loads of a match are compared with each other. Two grids have a match for each configuration. */
export interface Match {
  params?: Params;
  a: Measured;
  b: Measured;
}

export function isGrid({ report, winner }: ComparedRun): boolean {
  return winner === undefined && (report.configs?.length ?? 0) > 0;
}

/** Two grids that share a configuration are matched by their values. Any other grid is reduced to its winner. */
export function matchRuns(a: ComparedRun, b: ComparedRun): { a: ComparedRun; b: ComparedRun; matches: Match[] } {
  const [first, second] = [configsByParams(a), configsByParams(b)];
  if ([...first.keys()].some((key) => second.has(key))) {
    const matches = [...new Map([...first, ...second])].map(([key, { params }]) => ({
      params,
      a: measuredIn(a, first.get(key), params),
      b: measuredIn(b, second.get(key), params),
    }));
    return { a, b, matches };
  }
  const [from, to] = [winnerOf(a), winnerOf(b)];
  const whole = ({ levels, report }: ComparedRun): Measured => ({ levels, max_load: report.max_load });
  return { a: from, b: to, matches: [{ a: whole(from), b: whole(to) }] };
}

/** Returns a grid as if only its winner had run. Any other session is returned as it is. */
export function winnerOf(run: ComparedRun): ComparedRun {
  if (!isGrid(run)) return run;
  const { report, levels, setup, winnerSetup } = run;
  const winner = report.configs?.find(({ config }) => config === report.best?.config);
  if (winner === undefined) return { ...run, levels: [] };
  const { tokens } = report.stages.find(({ stage }) => stage === report.best?.stage) ?? report;
  return {
    ...run,
    winner,
    report: { ...report, tokens },
    levels: levels.filter(({ config }) => config === winner.config),
    setup: winnerSetup ?? setup,
  };
}

/** The order of the `--grid` flags does not matter. */
function configsByParams({ report }: ComparedRun): Map<string, ConfigFigures> {
  return new Map(report.configs?.map((each) => [JSON.stringify(Object.entries(each.params).sort()), each]));
}

function measuredIn({ levels }: ComparedRun, found: ConfigFigures | undefined, params: Params): Measured {
  if (found === undefined) return { levels: [], max_load: null };
  const { config, outcome, max_load } = found;
  // The stages of a configuration that failed measure its crash.
  const own = outcome === 'failed' ? [] : levels.filter((level) => level.config === config);
  return { levels: own.map((level) => ({ ...level, params })), max_load, outcome };
}
