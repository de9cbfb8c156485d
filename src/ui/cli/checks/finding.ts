export interface Finding {
  subject: string;
  /** `note` needs no action, `warn` costs a feature or a guarantee, and with `fail` no session can run. */
  verdict: 'ok' | 'note' | 'warn' | 'fail';
  seen: string;
  advice?: string;
}
