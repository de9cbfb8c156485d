/** Above this, a reply often has to wait for the reading of others. Below it, the hop to a thread costs more. */
const BUSY = 0.7;
const FREE_CORE = 0.75;

/** The shares of the last moments in which the main thread and each reader thread were not waiting. */
export interface Loads {
  main: number;
  threads: number[];
}

/** Those who get the new requests are busy. The main thread's other work is no reason for a second reader thread. */
export function isCrowded({ main, threads }: Loads): boolean {
  return (threads.length === 0 ? main : mean(threads)) > BUSY;
}

export function wantsThread(loads: Loads, idleCores: number): boolean {
  return isCrowded(loads) && idleCores >= FREE_CORE;
}

/** The main thread also has the session to run, so it reads only while the others cannot keep up. */
export function mainReads(loads: Loads): boolean {
  return loads.threads.length === 0 || (isCrowded(loads) && loads.main < mean(loads.threads));
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
