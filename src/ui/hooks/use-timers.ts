import { useEffect, useEffectEvent } from 'react';
import type { Notice } from '../state/prompt.js';

const SHOWN_MS: Record<Notice['tone'], number> = { pending: 5000, done: 5000, refused: 5000, failed: 15_000 };

export function useInterval(callback: () => void, everyMs: number): void {
  const tick = useEffectEvent(callback);
  useEffect(() => {
    const timer = setInterval(() => tick(), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
}

/** Calls back once `value` has stayed the same for `delayMs`, unless it is `null`. */
export function useDelay(value: unknown, delayMs: number, callback: () => void): void {
  const fire = useEffectEvent(callback);
  useEffect(() => {
    if (value === null) return;
    const timer = setTimeout(() => fire(), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
}

export function useNoticeExpiry(notice: Notice | null, onExpired: () => void): void {
  useDelay(notice, notice === null ? 0 : SHOWN_MS[notice.tone], onExpired);
}
