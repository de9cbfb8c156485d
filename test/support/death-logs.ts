// Logs in the shapes that vLLM and torchrun print when they die.

export function traceback(error: string, frames = 3, prefix = '') {
  const body = Array.from({ length: frames }, (_, index) => [
    `  File "/opt/venv/lib/python3.12/site-packages/pkg/step${index}.py", line ${10 + index}, in run`,
    '    return self.next.run(*args)',
    '           ^^^^^^^^^^^^^^^^^^^^',
  ]);
  return ['Traceback (most recent call last):', ...body.flat(), ...error.split('\n')].map((line) => prefix + line);
}

export function chatter(
  count: number,
  text = 'INFO:     127.0.0.1:4100 - "POST /v1/chat/completions HTTP/1.1" 200 OK',
) {
  return Array<string>(count).fill(text);
}

const CORE = '\x1b[1;36m(EngineCore_DP0 pid=123)\x1b[0;0m ';
const CORE_ERROR = `${CORE}ERROR 12-26 10:00:00 [core.py:718] `;
const API = '\x1b[1;36m(APIServer pid=99)\x1b[0;0m ';

export function vllmFailedStart(error: string) {
  return [
    ...chatter(20, `${API}INFO 12-26 09:59:58 [config.py:90] Resolved a setting`),
    `${CORE_ERROR}EngineCore failed to start.`,
    ...traceback(error, 19, CORE_ERROR),
    '[rank0]:[W1226 10:00:01.123456789 ProcessGroupNCCL.cpp:1538] Warning: destroy_process_group() was not called',
    ...traceback(
      'RuntimeError: Engine core initialization failed. See root cause above. Failed core proc(s): {}',
      18,
      API,
    ),
  ];
}

/** Each request in flight adds a traceback of its own after the one that matters. */
export function vllmCrash(error: string) {
  const dead =
    'vllm.v1.engine.exceptions.EngineDeadError: EngineCore encountered an issue. See stack trace (above) for the root cause.';
  const request = [
    ...traceback(dead, 5, `${API}ERROR 12-26 10:00:00 [serving_chat.py:1278] `),
    `${API}INFO:     127.0.0.1:4100 - "POST /v1/chat/completions HTTP/1.1" 500 Internal Server Error`,
  ];
  return [
    `${CORE_ERROR}EngineCore encountered a fatal error.`,
    ...traceback(error, 8, CORE_ERROR),
    ...Array<string[]>(300).fill(request).flat(),
    ...traceback('AttributeError: no attribute "close"', 2, API),
    `${API}INFO:     Shutting down`,
  ];
}

export function torchrunEpilogue(rank: number, signal?: [number, string]) {
  const entry = (each: number, died?: [number, string]) => [
    '[0]:',
    '  time      : 2026-12-26_10:00:00',
    '  host      : box',
    `  rank      : ${each} (local_rank: ${each})`,
    `  exitcode  : ${died ? -died[0] : 1} (pid: 4242)`,
    '  error_file: <N/A>',
    `  traceback : ${died ? `Signal ${died[0]} (${died[1]}) received by PID 4242` : 'To enable traceback see the manual'}`,
  ];
  return [
    'W1226 10:00:00.100000 4200 torch/distributed/elastic/multiprocessing/api.py:900] Sending process 4243 closing signal SIGTERM',
    `E1226 10:00:00.400000 4200 torch/distributed/elastic/multiprocessing/api.py:874] failed (exitcode: 1) local_rank: ${rank}`,
    ...traceback('torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ', 6),
    '='.repeat(60),
    'train.py FAILED',
    '-'.repeat(60),
    'Failures:',
    ...entry(rank + 1, [15, 'SIGTERM']),
    '-'.repeat(60),
    'Root Cause (first observed failure):',
    ...entry(rank, signal),
    '='.repeat(60),
  ];
}
