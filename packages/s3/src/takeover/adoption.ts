import { show } from '@millrace/core'
import type { Adopted } from '../stored.ts'
import type { Fingerprints } from './fingerprints.ts'

/** After this many records in a row that an object lacks, its other rows are not waited for. */
const MOST_IN_A_ROW = 1000
/** The offsets of such records are part of the checkpoint. */
const MOST_ABSENT = 10_000

/** An object whose first record has come. */
interface Begun {
  readonly object: Adopted
  /** How far an earlier owner of this task got in it. */
  readonly compared: number
  /** How many records of any folder have come after the last one that it holds. */
  since: number
}

/**
 * Tells which records another writer's objects hold. An object begins with the record that its key names, and goes on
 * with later records of its folder. It may lack some, which that writer dropped. It may also have rows for records that
 * do not come here, since they were compacted away or aborted. The objects keep their progress, and are committed with it.
 */
export class Adoption {
  /** Why the records do not fit the objects. */
  misfit: string | undefined
  private next = 0
  /** The latest object of each folder. */
  private readonly begun = new Map<string, Begun>()

  /** With `contiguous`, folders say nothing. */
  constructor(
    readonly objects: readonly Adopted[],
    private readonly contiguous: boolean,
  ) {}

  /** Whether no record at `offset` or later can be in the objects. */
  endsBefore(offset: number): boolean {
    return this.objects.every(({ left, last }) => left === 0 && last < offset)
  }

  /** The object with whose rows a record must be compared, if there is one. It can be asked any number of times. */
  candidate(offset: number, folderOf: () => string): Adopted | undefined {
    const object = this.latest(offset, folderOf)?.object
    return object && object.left > 0 ? object : undefined
  }

  /** Takes the next record. `rowsOf` gives the rows of its candidate, unless that goes by its count alone. */
  holds(
    offset: number,
    folderOf: () => string,
    rowsOf: (object: Adopted) => { readonly rows: Fingerprints; readonly value: unknown } | undefined,
  ): boolean {
    const current = this.latest(offset, folderOf)
    const isHeld = current !== undefined && this.compare(current, offset, rowsOf)
    for (const each of this.begun.values()) if (offset > each.object.last) each.since++
    return isHeld
  }

  private compare(current: Begun, offset: number, rowsOf: Parameters<Adoption['holds']>[2]): boolean {
    const { object } = current
    if (offset <= current.compared) return !object.absent?.includes(offset)
    if (object.left === 0) return false
    const { rows, value } = rowsOf(object) ?? {}
    const passed = rows ? rows.distanceTo(value, rows.count - object.left, Math.max(0, offset - object.last - 1)) : 0
    if (passed === undefined) {
      object.absent ??= []
      if (!object.absent.includes(offset)) object.absent.push(offset)
      if (object.absent.length > MOST_ABSENT)
        this.misfit = `${object.key} lacks over ${MOST_ABSENT} of its folder's records`
      else if ((object.absent.at(-MOST_IN_A_ROW) ?? -1) > object.last) this.end(current, offset)
      return false
    }
    if (!this.mayPass(current, passed, offset)) return false
    object.left -= passed + 1
    object.last = offset
    current.since = 0
    return true
  }

  /** A row can lack its record only if there is an offset at which no record came. */
  private mayPass({ object, since }: Begun, rows: number, offset: number): boolean {
    if (rows <= Math.max(0, offset - object.last - 1 - since)) return true
    this.misfit = `${object.key} has rows that are not the records of its folder before offset ${offset}`
    return false
  }

  private end(current: Begun, offset: number): void {
    if (this.mayPass(current, current.object.left, offset)) current.object.left = 0
  }

  /** Begins the objects up to `offset`, and gives the latest one of the record's folder. */
  private latest(offset: number, folderOf: () => string): Begun | undefined {
    if (this.misfit) return undefined
    const folder = this.contiguous ? '' : folderOf()
    while (this.next < this.objects.length && this.objects[this.next]!.first <= offset) {
      const object = this.objects[this.next++]!
      const own = this.contiguous ? '' : object.folder
      const earlier = this.begun.get(own)
      if (earlier) this.end(earlier, object.first)
      if (object.last < object.first && object.first < offset) {
        this.misfit = `the first record of ${object.key} is no longer in the topic, or does not reach this sink`
      } else if (object.first === offset && own !== folder) {
        this.misfit = `the first record of ${object.key} belongs in the folder ${show(folder)} here`
      }
      if (this.misfit) return undefined
      this.begun.set(own, { object, compared: object.last, since: 0 })
    }
    return this.begun.get(folder)
  }
}
