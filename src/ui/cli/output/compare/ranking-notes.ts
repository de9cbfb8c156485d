import {
  type Comparison,
  type RankedComparison,
  type RankedSession,
  type Ranking,
  sessionName,
} from '../../../../engine/compare/comparison.js';
import { heldLoad } from '../../../../engine/metrics/ranking.js';
import { formatNumber, pluralize } from '../../../../engine/util/format.js';
import { gateTitle, gateVerdict, ownWarnings, type Quote } from './text.js';

/* The terminal and the Markdown share these sentences, which follow a ranking. */

/** The ranking's rows and notes already say what these warnings of a pair say. */
const SAID_BY_RANKING = ['saved_summary', 'grid_winner', 'slos_differ'];

/** Returns the function that marks the user's text within the sentences of one comparison. */
type Quoter = (comparison: Comparison) => Quote;

/** Names the winner, and says how far the ranking can be trusted. */
export function rankingNotes(ranking: Ranking, quote: Quote): string[] {
  const { sessions, best, warnings } = ranking;
  const [winner, second] = [best?.session, best?.runner_up].map((at) => sessions[at ?? -1]);
  const named = (some: RankedSession[]): string => some.map((each) => quote(sessionName(each))).join(', ');
  const unranked = sessions.filter(({ rank }) => rank === null);
  const saved = sessions.filter(({ file }) => file !== undefined);
  return [
    winner && `Best: ${named([winner])}.${second ? ` ${describeLead(ranking, named([second]))}` : ''}`,
    winner?.result?.met === false && sessions.every(({ result }) => !result?.met) && 'No session met its SLO.',
    unranked.length > 0 && `Not ranked, for lack of a finished run that measured this metric: ${named(unranked)}.`,
    saved.length > 0 &&
      `A saved summary (${named(saved)}) has no intervals, so only a large difference from it counts as clear. For intervals, compare the session's whole folder.`,
    ...warnings.map(({ message }) => `Warning: ${message}`),
  ].filter((line) => typeof line === 'string');
}

/** Returns each warning once, with the names of the sessions that it is about. */
export function sessionWarnings(
  { ranking, comparisons }: RankedComparison,
  quote: Quote,
  quoter: Quoter = () => String,
): string[] {
  const namesByText = new Map<string, string[]>();
  const add = (text: string, name: string): void => {
    namesByText.set(text, [...(namesByText.get(text) ?? []), quote(name)]);
  };
  for (const pair of comparisons)
    for (const { code, message } of pair.warnings)
      if (!SAID_BY_RANKING.includes(code)) add(quoter(pair)(message), sessionName(pair.b));
  for (const session of ranking.sessions)
    for (const text of ownWarnings(session)) add(quote(text), sessionName(session));
  return [...namesByText].map(([text, names]) => `${names.join(', ')}: ${text}`);
}

/** Returns the verdict over all sessions, and for each session its own verdict and then its reasons. */
export function rankedGate(
  { gate, comparisons }: RankedComparison,
  quote: Quote,
  quoter: Quoter = () => String,
): { title?: string; parts: string[][] } {
  if (gate === null) return { parts: [] };
  const failed = comparisons.filter((each) => each.gate?.passed === false).length;
  const passed = gate.verdict === 'inconclusive' ? 'passed, but inconclusive' : 'passed';
  return {
    title: `${gateTitle(gate)}: ${failed > 0 ? `FAILED for ${failed} of ${pluralize(comparisons.length, 'session')}` : passed}`,
    parts: comparisons.map((each) => [
      `${quote(sessionName(each.b))}: ${gateVerdict(each, 'It')}`,
      ...(each.gate?.reasons ?? []).map(quoter(each)),
    ]),
  };
}

function describeLead({ best, sessions }: Ranking, name: string): string {
  const second = sessions[best?.runner_up ?? -1]?.result;
  if (!best || best.lead === null)
    return `The runner-up, ${name}, ${second && !heldLoad(second) ? (second.met === false ? 'missed the SLO' : 'had failures') : 'is far behind'}.`;
  const share = `${formatNumber(Math.round(1000 * best.lead) / 10)}%`;
  return best.clear
    ? `It is ${share} ahead of ${name}.`
    : `It is not clearly ahead of ${name}: a lead of ${share} may be noise.`;
}
