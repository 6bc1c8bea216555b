import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { isLmdbDamage, MillraceError, reasonOf } from '@millrace/core'
import { type FolderUser, signIn } from './network-volume.ts'
import { DATA_FILE, isLmdbFile, SharedFile } from './shared-file.ts'
import { openTables, type Tables } from './tables.ts'

/** Rewritten after each commit with the data file's size. Other processes watch it. */
export const NOTIFY_FILE = 'bell'

/** One connection to a log's folder. Whatever fails in it fails as a `MillraceError`. */
export class LogFolder {
  private closing: Promise<void> | undefined
  private readonly notifyFile: number

  private constructor(
    readonly path: string,
    private readonly file: SharedFile,
    readonly tables: Tables,
    private readonly signOut: () => void,
  ) {
    this.notifyFile = fs.openSync(join(path, NOTIFY_FILE), fs.constants.O_WRONLY | fs.constants.O_CREAT)
  }

  static async open(path: string): Promise<LogFolder> {
    let file: SharedFile | undefined
    let visit: ReturnType<typeof signIn> | undefined
    try {
      const firstMade = fs.mkdirSync(path, { recursive: true })
      visit = signIn(path)
      const stranger = visit.others.find(({ sameMachine }) => !sameMachine)
      if (stranger) throw onAnotherMachine(path, stranger)
      file = await SharedFile.open(path, () => checkDataFile(path))
      const { root } = file
      if (!file.takeReaderLock()) throw sameProcessId(path)
      const tables = file.write(() => openTables(root, path))
      syncFolders(path, firstMade ? dirname(firstMade) : path)
      return new LogFolder(path, file, tables, visit.signOut)
    } catch (error) {
      await file?.close()
      visit?.signOut()
      throw explain(path, error)
    }
  }

  get closed(): boolean {
    return this.closing !== undefined
  }

  /** Reads one snapshot, which has every commit that any process has finished. */
  read<T>(work: (tables: Tables) => T): T {
    return this.attempt(() => {
      this.file.root.resetReadTxn()
      return work(this.tables)
    })
  }

  /** On return the changes are on disk. */
  write<T>(work: (tables: Tables) => T): T {
    return this.attempt(() => {
      const result = this.file.write(() => work(this.tables))
      if (!this.file.present) throw lost(this.path)
      try {
        const { size } = fs.statSync(join(this.path, DATA_FILE))
        fs.writeSync(this.notifyFile, String(size).padStart(16), 0)
      } catch {
        // The commit stands, and readers poll as well.
      }
      return result
    })
  }

  /** A process that was killed while reading keeps old pages from being used again, until this is called. */
  forgetDeadReaders(): void {
    this.attempt(() => this.file.root.readerCheck())
  }

  close(): Promise<void> {
    if (!this.closing) fs.closeSync(this.notifyFile)
    this.closing ??= this.file.close().then(this.signOut)
    return this.closing
  }

  private attempt<T>(work: () => T): T {
    if (this.closing) throw closedError()
    try {
      return work()
    } catch (error) {
      throw explain(this.path, error)
    }
  }
}

export const closedError = (): MillraceError => new MillraceError('MR_CLOSED', 'The log has been closed.')

/** LMDB maps the file, so reading one that is foreign or cut short would kill the process. */
function checkDataFile(folder: string): void {
  const [data, notifyFile] = [join(folder, DATA_FILE), join(folder, NOTIFY_FILE)]
  const expected = fs.existsSync(notifyFile) ? Number(fs.readFileSync(notifyFile, 'latin1')) : 0
  const size = fs.statSync(data, { throwIfNoEntry: false })?.size
  if (size === undefined && expected > 0) fs.truncateSync(notifyFile)
  if (size === undefined) return
  if (size < expected) throw damaged(folder, `${DATA_FILE} has ${size} of its ${expected} bytes`)
  if (size > 0 && !isLmdbFile(data)) throw damaged(folder, `${DATA_FILE} is not an LMDB file`)
}

/** A new file survives a power cut only once the folders that lead to it are synced. */
function syncFolders(from: string, upTo: string): void {
  if (process.platform === 'win32') return
  const folder = fs.openSync(from, 'r')
  try {
    fs.fsyncSync(folder)
  } finally {
    fs.closeSync(folder)
  }
  if (from.length > upTo.length) syncFolders(dirname(from), upTo)
}

const lost = (folder: string) =>
  new MillraceError(
    'MR_LOG_LOST',
    `The embedded log in ${folder} was deleted, moved or replaced while in use. Put it back, and start again.`,
  )

const onAnotherMachine = (folder: string, { host, file }: FolderUser) =>
  new MillraceError(
    'MR_LOG_SHARED',
    `The embedded log in ${folder} is on a network volume, and is open on another machine, ${host}. Use it from one machine at a time, or use Kafka. If that process is gone, delete ${file}.`,
  )

const sameProcessId = (folder: string) =>
  new MillraceError(
    'MR_LOG_SHARED',
    `The embedded log in ${folder} is open in another container, by a process that also has the id ${process.pid}, and LMDB tells processes apart by their ids. Run this inside that container (docker exec), share its process ids (--pid container:<name>), or use Kafka.`,
  )

const damaged = (folder: string, why: string, cause?: unknown) =>
  new MillraceError(
    'MR_LOG_DAMAGED',
    `The embedded log in ${folder} is damaged: ${why}. Restore the whole folder from a backup.`,
    { cause },
  )

function explain(folder: string, cause: unknown): MillraceError {
  if (cause instanceof MillraceError) return cause
  if (isLmdbDamage(cause)) {
    return damaged(folder, reasonOf(cause), cause)
  }
  const reason = `Cannot use the embedded log in ${folder}: ${reasonOf(cause)}. Check that it is a writable folder and that the disk has room.`
  return new MillraceError('MR_LOG_DISK', reason, { cause })
}
