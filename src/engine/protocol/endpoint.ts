/** Where a worker takes samples. Each start of a worker has a new one. */
export interface Endpoint {
  worker: string;
  /** The server's address, without `/v1`. */
  url: string | null;
  /** The path that `{socket}` stands for, if the command has it. */
  socket: string | null;
  /** The port on 127.0.0.1 that `{port}` stands for. */
  port: number | null;
  /** benchtop did not start it. */
  remote: boolean;
  /** The node on which the address holds. It is missing on one machine, and for a server that any node can reach. */
  host?: string;
}

export type Readiness =
  | { state: 'ready' }
  | { state: 'waiting'; detail: string }
  /** Waiting will not help. */
  | { state: 'unusable'; summary: string; advice: string };

export type Probe = (endpoint: Endpoint, signal: AbortSignal) => Promise<Readiness>;

/** A server's reply to a request that is not a sample, such as one for `/metrics`. */
export interface HttpPage {
  status: number;
  body: string;
}
