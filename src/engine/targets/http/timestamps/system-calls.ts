// The layouts and constants here are those of Linux on x86-64 and arm64, with glibc or musl.

import koffi from 'koffi';
import { O_CLOEXEC, openStreamSocket } from '../../../processes/libc.js';

const libc = koffi.load(null);
const native = {
  setOption: libc.func('int setsockopt(int fd, int level, int name, const void *value, unsigned int length)'),
  getOption: libc.func('int getsockopt(int fd, int level, int name, void *value, void *length)'),
  receive: libc.func('long recvmsg(int fd, void *message, int flags)'),
  createEpoll: libc.func('int epoll_create1(int flags)'),
  controlEpoll: libc.func('int epoll_ctl(int epoll, int operation, int fd, const void *event)'),
  waitEpoll: libc.func('int epoll_wait(int epoll, void *events, int most, int timeout)'),
  readClock: libc.func('int clock_gettime(int clock, void *time)'),
};

const AF_INET = 2;
const SOL_SOCKET = 1;
const SO_TIMESTAMPNS = 35;
const IPPROTO_TCP = 6;
const TCP_INFO = 11;
const CLOCK_REALTIME = 0;
const EPOLL = { add: 1, delete: 2, readable: 1 };
const ON = Int32Array.of(1);

export const IS_SUPPORTED = process.arch === 'x64' || process.arch === 'arm64';

/** These positions count 32-bit words. `epoll_event` is packed on x86-64 alone. */
const EVENT = process.arch === 'x64' ? { words: 3, fd: 1 } : { words: 4, fd: 2 };
const MESSAGE = { words: 14, vector: 4, controlLength: 10 };
const CONTROL = { words: 8, type: 3, time: 4 };
const TCP = { words: 39, dataSegmentsIn: 38 };

export const MAX_READY = 1024;
const READ_BYTES = 64 * 1024;

/** The kernel is given the addresses of these blocks, so they lie outside the JavaScript heap. Each thread has its own. */
function allocate(wordCount: number): { address: bigint; words: Uint32Array } {
  const address: bigint = koffi.alloc('uint32_t', wordCount);
  return { address, words: new Uint32Array(koffi.view(address, 4 * wordCount)) };
}

const data = allocate(READ_BYTES / 4);
const vector = allocate(4);
const control = allocate(CONTROL.words);
const message = allocate(MESSAGE.words);
const events = allocate(MAX_READY * EVENT.words);
const time = allocate(4);
new BigUint64Array(vector.words.buffer).set([data.address, BigInt(READ_BYTES)]);
new BigUint64Array(message.words.buffer).set([vector.address, 1n, control.address], MESSAGE.vector / 2);

/** Holds the bytes of the last `receive`. */
export const RECEIVED = Buffer.from(data.words.buffer);

/** Reads into `RECEIVED`. Returns the length, which is 0 once the peer has closed, or the negated `errno`. */
export function receive(fd: number): number {
  message.words[MESSAGE.controlLength] = 4 * CONTROL.words;
  control.words[CONTROL.type] = 0;
  const length: number = native.receive(fd, message.address, 0);
  return length < 0 ? -koffi.errno() : length;
}

/** When the newest bytes of the last `receive` arrived, on the real-time clock. */
export function receivedStampMs(): number | null {
  return control.words[CONTROL.type] === SO_TIMESTAMPNS ? timespecMs(control.words, CONTROL.time) : null;
}

/** `Date.now` has only whole milliseconds. */
export function realTimeMs(): number {
  native.readClock(CLOCK_REALTIME, time.address);
  return timespecMs(time.words, 0);
}

function timespecMs(words: Uint32Array, at: number): number {
  return (words[at] as number) * 1e3 + (words[at + 2] as number) / 1e6;
}

export function askForStamps(fd: number): boolean {
  return native.setOption(fd, SOL_SOCKET, SO_TIMESTAMPNS, ON, ON.byteLength) === 0;
}

/** Returns a TCP socket that is not connected, or -1. */
export function openUnconnected(): number {
  return openStreamSocket(AF_INET);
}

const tcpInfo = new Uint32Array(TCP.words);
const tcpInfoBytes = new Uint32Array(1);

/** Counts the TCP segments with data that a socket has received. */
export function segmentsReceived(fd: number): number {
  tcpInfoBytes[0] = tcpInfo.byteLength;
  native.getOption(fd, IPPROTO_TCP, TCP_INFO, tcpInfo, tcpInfoBytes);
  return tcpInfo[TCP.dataSegmentsIn] as number;
}

/** Returns an epoll instance, or -1. */
export function openEpoll(): number {
  return native.createEpoll(O_CLOEXEC);
}

export function addToEpoll(epoll: number, fd: number): boolean {
  const event = new Uint32Array(EVENT.words);
  event[0] = EPOLL.readable;
  event[EVENT.fd] = fd;
  return native.controlEpoll(epoll, EPOLL.add, fd, event) === 0;
}

export function removeFromEpoll(epoll: number, fd: number): void {
  native.controlEpoll(epoll, EPOLL.delete, fd, null);
}

/** Counts the sockets that can be read now, up to `most`, which cannot exceed `MAX_READY`. `readyFd` then names each. */
export function findReady(epoll: number, most: number): number {
  return native.waitEpoll(epoll, events.address, most, 0);
}

export function readyFd(index: number): number {
  return events.words[index * EVENT.words + EVENT.fd] as number;
}
