export const EXIT = { ok: 0, failed: 1, usage: 2, gate: 3, detached: 4, cancelled: 130 } as const;

/** The user can act on this error. Only its message is shown, and that ends with the next step. */
export class BenchtopError extends Error {
  override name = 'BenchtopError';

  constructor(
    message: string,
    readonly exitCode: number = EXIT.failed,
    /** A caller that handles this error knows it by this code. */
    readonly code?: 'folder_locked',
  ) {
    super(message);
  }
}

export class UsageError extends BenchtopError {
  constructor(message: string) {
    super(message, EXIT.usage);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

const SYSTEM_CAUSES: Record<string, string> = {
  ENOENT: 'it does not exist',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of its path is not a folder',
  EEXIST: 'a file of that name is in the way',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'a file has reached the largest size allowed',
  ENOLCK: 'its file system has no file locks, which the database needs',
  EMFILE: 'the limit on open files is reached',
  ENFILE: "the system's limit on open files is reached",
  EIO: 'the disk reported an I/O error',
  ESTALE: 'the network file system has lost the file',
  SQLITE_FULL: 'the disk is full',
  // SQLite does not pass on the system's code, which is most often that of a quota or a size limit.
  SQLITE_IOERR_WRITE: 'the disk refused a write',
  SQLITE_IOERR_SHMSIZE: 'the disk refused a write',
  SQLITE_BUSY: 'another program has locked the database',
  SQLITE_READONLY: 'the database is read-only',
  SQLITE_CORRUPT: 'the database is damaged or cut short',
  SQLITE_NOTADB: 'the database is damaged',
};

const REMEDIES: [codes: string[], remedy: string][] = [
  [['ENOSPC', 'EDQUOT', 'SQLITE_FULL', 'SQLITE_IOERR_WRITE', 'SQLITE_IOERR_SHMSIZE'], 'Make room there'],
  [['EFBIG'], 'Raise the limit with ulimit -f'],
  [['ENOLCK'], 'Mount it with locks enabled'],
  [['EMFILE'], 'Raise the limit with ulimit -n'],
  [['ENFILE'], 'End some programs'],
  [['EACCES', 'EPERM', 'EROFS', 'SQLITE_READONLY'], 'Make the folder writable'],
  [['ENOENT', 'ENOTDIR', 'EEXIST', 'EISDIR'], 'Check the path and what is there'],
  [['SQLITE_BUSY'], 'Close the program that has events.db open'],
  [['SQLITE_CORRUPT', 'SQLITE_NOTADB'], 'Restore events.db from a backup'],
];

/** Returns the remedy for a failed write, as the start of a sentence. */
export function fileRemedy(error: unknown): string {
  return REMEDIES.find(([codes]) => codes.includes(codeOf(error) ?? ''))?.[1] ?? 'Check the file system';
}

/** Some libraries' errors lose their message and code on the way to another thread. A plain `Error` does not. */
export function plainError(error: unknown): Error {
  return Object.assign(new Error(messageOf(error)), { code: codeOf(error) });
}

/** Returns why a file could not be used, as a clause that follows its name. */
export function fileCause(error: unknown): string {
  return SYSTEM_CAUSES[codeOf(error) ?? ''] ?? messageOf(error);
}
