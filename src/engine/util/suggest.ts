import leven from 'leven';

/** " Did you mean X?" for the known name closest to a mistyped one, or nothing if none is close. */
export function didYouMean(typed: string, known: readonly string[], prefix = ''): string {
  const plain = typed.toLowerCase().replaceAll('_', '-');
  const [best] = known
    .map((name) => ({ name, edits: isNear(plain, name) ? 1 : leven(plain, name) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(1, Math.min(3, plain.length / 3)) ? ` Did you mean ${prefix}${best.name}?` : '';
}

/** Whether the typed name has swapped letters or is unfinished. */
function isNear(typed: string, name: string): boolean {
  const sorted = (text: string): string => [...text].sort().join('');
  return typed !== name && (sorted(typed) === sorted(name) || (typed.length > 3 && name.startsWith(typed)));
}
