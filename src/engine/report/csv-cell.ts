/** A spreadsheet runs a cell that starts like a formula, and in some countries starts a new cell at a semicolon. */
export function csvCell(value: string | number | null): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text = value.replace(/\p{Cc}+/gu, ' ').replace(/(^|;)([\s"]*[=+\-@＝＋－＠])/g, "$1'$2");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
