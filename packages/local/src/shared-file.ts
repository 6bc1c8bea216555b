import { closeSync, existsSync, openSync, readSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { LMDB_MAGIC } from '@millrace/core'
import type { RootDatabase } from 'lmdb'

export const DATA_FILE = 'log.mdb'
const GUARD_FILE = 'guard.mdb'
/** It exists while a process opens or closes the log. */
const OPEN_LOCK_FILE = 'gate'
/** A lock file this old was left by a process that died. */
const STALE_LOCK_MS = 2000

/** What this process has open, by the identity of the guard file. */
const opened = new Map<string, SharedFile>()

/**
 * An LMDB file that processes open and close while others write to it. lmdb 3.5 needs help with that:
 *
 * - Opening stores the last transaction id that it read without taking the write lock, which undoes a commit made in
 *   between. So opening and writing both hold the write lock of a second, empty file, which a dying process releases.
 * - The last process to close destroys the locks, under one that is just opening. So both hold a lock file.
 * - Opening a file twice gives up the process's POSIX locks on it. So its connections share one opening.
 */
export class SharedFile {
  private users = 1
  private readonly identity: string
  private readonly dataIdentity: string

  private constructor(
    private readonly folder: string,
    private readonly guard: RootDatabase,
    readonly root: RootDatabase,
  ) {
    this.identity = identityOf(join(folder, GUARD_FILE))
    this.dataIdentity = identityOf(join(folder, DATA_FILE))
    opened.set(this.identity, this)
  }

  /** `check` runs before the file is mapped, while nobody writes. */
  static async open(folder: string, check: () => void): Promise<SharedFile> {
    const { open } = await import('lmdb')
    return withOpenLock(folder, async () => {
      const shared = opened.get(identityOf(join(folder, GUARD_FILE)))
      if (shared) {
        shared.users++
        return shared
      }
      // The guard holds nothing, so one that a power cut left half made is simply made again.
      if (!isLmdbFile(join(folder, GUARD_FILE))) rmSync(join(folder, GUARD_FILE), { force: true })
      checkRoom(folder)
      const guard = open({ path: join(folder, GUARD_FILE), overlappingSync: false })
      try {
        // The map is address space only, and grows. Without overlappingSync, a commit returns once it is synced.
        const options = { path: join(folder, DATA_FILE), overlappingSync: false, mapSize: 2 ** 30, maxReaders: 512 }
        return guard.transactionSync(() => {
          check()
          return new SharedFile(folder, guard, open(options))
        })
      } catch (error) {
        await guard.close()
        throw error
      }
    })
  }

  /** An open file outlives its name. */
  get present(): boolean {
    return identityOf(join(this.folder, DATA_FILE)) === this.dataIdentity
  }

  /**
   * A first read locks the byte of the lock file that has this process's id. This gives false if a process in another
   * container holds it. lmdb then waits ten seconds for the lock, and stumbles over the transaction that it did not get.
   */
  takeReaderLock(): boolean {
    try {
      this.root.useReadTransaction().done()
      return true
    } catch (error) {
      if (error instanceof TypeError) return false
      throw error
    }
  }

  /** One synced transaction. */
  write<T>(work: () => T): T {
    return this.guard.transactionSync(() => this.root.transactionSync(work))
  }

  async close(): Promise<void> {
    let closing: Promise<void> | undefined
    const close = () => (closing ??= this.release())
    // Where there can be no lock file, as in a deleted folder, nobody can open either.
    await withOpenLock(this.folder, close).catch(close)
  }

  private async release(): Promise<void> {
    if (--this.users > 0) return
    opened.delete(this.identity)
    await this.root.close()
    await this.guard.close()
  }
}

function identityOf(path: string): string {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false })
  return stats ? `${stats.dev}:${stats.ino}` : ''
}

export function isLmdbFile(path: string): boolean {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < 8192) return false
  const head = Buffer.alloc(32)
  const file = openSync(path, 'r')
  try {
    readSync(file, head)
  } finally {
    closeSync(file)
  }
  return head.includes(LMDB_MAGIC)
}

/** LMDB writes new lock files through a map, which on a full disk would kill the process. */
function checkRoom(folder: string): void {
  if (existsSync(join(folder, `${GUARD_FILE}-lock`)) && existsSync(join(folder, `${DATA_FILE}-lock`))) return
  writeFileSync(join(folder, OPEN_LOCK_FILE), Buffer.alloc(256 << 10))
  truncateSync(join(folder, OPEN_LOCK_FILE))
}

async function withOpenLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const lock = join(folder, OPEN_LOCK_FILE)
  for (;;) {
    try {
      writeFileSync(lock, '', { flag: 'wx' })
      break
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    }
    const since = statSync(lock, { throwIfNoEntry: false })?.mtimeMs
    if (since !== undefined && Math.abs(Date.now() - since) > STALE_LOCK_MS) rmSync(lock, { force: true })
    else await sleep(2)
  }
  try {
    return await work()
  } finally {
    rmSync(lock, { force: true })
  }
}
