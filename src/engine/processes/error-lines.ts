export const GPU_OUT_OF_MEMORY =
  /(CUDA|HIP)( error:)? out of memory|torch\.(cuda\.)?OutOfMemoryError|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|cudaMalloc failed|CUBLAS_STATUS_ALLOC_FAILED|RESOURCE_EXHAUSTED.{0,40}(OOM|Out of memory)|Free memory on device .{0,80}less than|No available memory for the cache blocks|larger than the available KV cache memory/;

/** With these errors, torchrun, accelerate, DeepSpeed, vLLM and SGLang only refer to another process's failure. */
const REFERRAL =
  /ChildFailedError|ProcessRaisedException|CalledProcessError|EngineDeadError|[Ss]ee (the )?(root cause|stack trace)|died unexpectedly|exits with return code|Received sigquit from a child/;
/** Processes raise these errors when a peer has failed, or when they are asked to exit. */
const SIDE_EFFECT =
  /^(\w+\.)*(KeyboardInterrupt|SystemExit|CancelledError|SignalException|BrokenPipeError|ConnectionResetError|EOFError)\b|^RuntimeError: cancelled|Connection (closed|reset) by peer|remote process exit/;
/** Libraries print these lines while a process exits, so they are no sign of recovery. */
const EPILOGUE =
  /^wandb: |Warning:|\[W\d* |During handling of|The above exception|Traceback \(most|^Node\.js v|^note: run with/;

/** Tracebacks have prefixes such as `[rank0]:`, `(EngineCore_DP0 pid=7)` or `ERROR 12-26 10:00:00 [core.py:718]`. */
const LOG_PREFIX =
  /^(?:(?:\([^()]{0,80}\bpid=[^()]{1,60}\)|\[[^\]]{1,80}\]:?|(?:DEBUG|INFO|WARNING|ERROR|CRITICAL) \d\d-\d\d [\d:.]{8,15}) ?)+/;
const EXCEPTION = /^(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Interrupt|SystemExit)(?: \[\w+\])?(?:\(\w+\))?(?::|$)/;
/** Any class name counts as an exception when it follows a traceback's frames. */
const AFTER_FRAMES = /^(?:\w+\.)*[A-Z]\w*[a-z]\w*(?::|$)/;
/** C++, the Python interpreter and command-line tools start fatal errors this way. */
const FATAL = /^(?:\s*what\(\): |Fatal Python error: |(?:fatal|error|panic): )/i;
const FRAME = '  File "';
/** Every error and frame above holds one of these words, which are several times faster to search for. */
const HINT =
  /rror|ERROR|xception|Interrupt|SystemExit|fatal|Fatal|FATAL|panic|what\(|File "|memory|alloc|ALLOC|EXHAUSTED|root cause|stack trace|died |return code|sigquit/;
/** A traceback whose exception has not come within this many lines has been cut off. */
const MAX_LINES_AFTER_FRAME = 200;

type LineKind = 'error' | 'referral' | 'side-effect' | 'detail' | 'ordinary';

export interface ReadLine {
  kind: LineKind;
  text: string;
  prefix: string;
}

/** Classifies lines of output, even behind log prefixes or interleaved with other processes' lines. */
export class ErrorLineReader {
  private framePrefix: string | null = null;
  private linesSinceFrame = 0;

  /** One test over all the lines keeps a flood of output cheap. */
  mayHoldError(lines: string[]): boolean {
    return this.framePrefix !== null || HINT.test(lines.join('\n'));
  }

  read(line: string): ReadLine {
    const frameAt = line.indexOf(FRAME);
    if (frameAt >= 0) {
      this.framePrefix = line.slice(0, frameAt);
      this.linesSinceFrame = 0;
    } else if (++this.linesSinceFrame > MAX_LINES_AFTER_FRAME) this.framePrefix = null;
    // An unknown prefix is learned from the frames, since only its digits change between lines.
    const { framePrefix } = this;
    const inTraceback = framePrefix !== null && shapeOf(line.slice(0, framePrefix.length)) === shapeOf(framePrefix);
    const prefix = (inTraceback && line.slice(0, framePrefix.length)) || (LOG_PREFIX.exec(line)?.[0] ?? '');
    const text = line.slice(prefix.length);
    const endsTraceback = inTraceback && /^\S/.test(text) && (prefix === '') === (framePrefix === '');
    if (endsTraceback) this.framePrefix = null;
    return { kind: kindOf(line, text, endsTraceback), text: text.trim(), prefix };
  }
}

function kindOf(line: string, text: string, endsTraceback: boolean): LineKind {
  const indented = /^(\s|$)/.test(text);
  if (!indented && REFERRAL.test(text)) return 'referral';
  if (GPU_OUT_OF_MEMORY.test(text)) return 'error';
  if (EXCEPTION.test(text) || FATAL.test(text) || (endsTraceback && AFTER_FRAMES.test(text)))
    return SIDE_EFFECT.test(text) ? 'side-effect' : 'error';
  return indented || EPILOGUE.test(line) ? 'detail' : 'ordinary';
}

function shapeOf(prefix: string): string {
  return prefix.replace(/\d/g, '0');
}
