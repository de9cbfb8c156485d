import { useEffect, useEffectEvent, useState } from 'react';
import { messageOf } from '../../engine/util/errors.js';
import type { Notice } from '../state/prompt.js';

/** Performs each request of a reducer's state once, and reports its sentence or its error. None waits for another. */
export function useRequests<Request extends object>(
  requests: readonly Request[],
  perform: (request: Request) => Promise<string>,
  onEnded: (request: Request, notice: Notice) => void,
): void {
  const [started] = useState(() => new WeakSet<Request>());
  const start = useEffectEvent((request: Request): void => {
    started.add(request);
    perform(request).then(
      (text) => onEnded(request, { tone: 'done', text }),
      (error: unknown) => onEnded(request, { tone: 'failed', text: messageOf(error) }),
    );
  });
  useEffect(() => {
    for (const request of requests) if (!started.has(request)) start(request);
  }, [requests, started]);
}
