import { isRetryable, reasonOf, type SinkRecord } from '@millrace/core'
import type { Folders } from '../keys/folders.ts'
import { readRecords } from '../read-object.ts'
import { type Adopted, stateOf, updateState } from '../stored.ts'
import { Adoption } from './adoption.ts'
import { cannotAdopt, findUncommitted, type Site } from './find-uncommitted.ts'
import { Fingerprints, sharedFields } from './fingerprints.ts'

const hasBegun = ({ first, last }: Adopted) => last >= first

/** Keeps a task from doubling what another writer, such as Kafka Connect, uploaded after its last offset commit. */
export class Takeover {
  private adoption: Adoption | undefined
  /** The rows of the objects that have records still to come. */
  private readonly rows = new Map<Adopted, Fingerprints>()
  /** A file has begun after the last adopted record. */
  private passed = false

  constructor(
    private readonly site: Site,
    private readonly folders: Folders,
  ) {}

  async open({ offset, inherited }: { readonly offset: number; readonly inherited: boolean }): Promise<void> {
    const { task, settings, store } = this.site
    const { adopt } = settings
    let { adopted } = stateOf(task)
    if (adopt && (inherited || (adopt.atFirstStart && !adopted))) {
      const found = await findUncommitted(this.site, offset)
      const records = found.reduce((sum, { left }) => sum + left, 0)
      const fields = { sink: task.sink, topic: task.topic, partition: task.partition, objects: found.length, records }
      if (records > 0) task.logger.info(fields, "Leaving out the records that another writer's last objects hold.")
      // The position may have been committed in the midst of an object.
      adopted = [...(adopted ?? []).filter((object) => object.first < offset && hasBegun(object)), ...found]
    }
    if (!adopted) return
    const objects: Adopted[] = []
    for (const object of adopted.filter(({ left, last }) => left > 0 || last >= offset)) {
      const isMovedAway = object.left > 0 && (await store.whose({ key: object.key, token: '' }, task.signal)) === 'none'
      if (!isMovedAway) objects.push(structuredClone(object))
    }
    updateState(task, { adopted: objects })
    if (objects.length > 0) this.adoption = new Adoption(objects, adopt?.contiguous ?? false)
  }

  /** Reads the object that may hold this record, if that has not been done. */
  ready(record: SinkRecord): Promise<void> | undefined {
    const object = this.adoption?.candidate(this.site.task.placeOf(record).offset, () => this.folderOf(record))
    if (!object || this.rows.has(object) || (hasBegun(object) && !object.fields)) return undefined
    return this.load(object, this.comparable(object, record))
  }

  skips(record: SinkRecord): boolean {
    if (!this.adoption) return false
    return this.adoption.holds(
      this.site.task.placeOf(record).offset,
      () => this.folderOf(record),
      (object) =>
        this.rows.has(object) ? { rows: this.rows.get(object)!, value: this.comparable(object, record) } : undefined,
    )
  }

  /** A misfit is refused here, since a throw from `skips` would be blamed on one record and follow `onError`. */
  beforeUpload(firstOffset: number): void {
    if (!this.adoption) return
    if (this.adoption.misfit) throw this.refusal(this.adoption.misfit)
    this.passed ||= this.adoption.endsBefore(firstOffset)
  }

  /** Until the window is visible it may be read again, and must then leave out the same records. */
  committed(): void {
    if (!this.adoption || !this.passed) return
    this.adoption = undefined
    this.rows.clear()
    updateState(this.site.task, { adopted: [] })
  }

  private folderOf(record: SinkRecord): string {
    return this.folders.of(record, this.site.task.bucketOf(record))
  }

  /** An object of tombstones exists only as its siblings. */
  private siblingOf({ key }: Adopted) {
    const { names, siblings } = this.site.settings
    const { extension } = names.parser(this.site.task)(key)!
    return siblings[names.extensions.indexOf(extension) - 1]
  }

  private comparable(object: Adopted, record: SinkRecord): unknown {
    const sibling = this.site.settings.siblings.length > 0 && this.siblingOf(object)
    return sibling ? sibling.row(record.value, record) : record.value
  }

  /** `value` is that of the object's first record, unless the object has begun. */
  private async load(object: Adopted, value: unknown): Promise<void> {
    const { store, task, settings } = this.site
    const { key } = object
    for (const other of this.rows.keys()) if (other.left === 0) this.rows.delete(other)
    let rows = object.fields && hasBegun(object) ? new Fingerprints(object.fields) : undefined
    try {
      const read = (start: number) => store.read(key, start, task.signal)
      for await (const some of readRecords(read, await this.sizeOf(key), (this.siblingOf(object) ?? settings).format)) {
        if (some.length > 0) rows ??= new Fingerprints(sharedFields(value, some))
        rows?.add(some)
      }
    } catch (error) {
      if (isRetryable(error)) throw error
      throw this.refusal(`the records of ${key} cannot be read (${reasonOf(error)})`)
    }
    if (!rows?.fields.length) throw this.refusal(`the first row of ${key} has nothing in common with its first record`)
    object.fields = rows.fields
    this.rows.set(object, rows)
  }

  private async sizeOf(key: string): Promise<number> {
    const { store, task } = this.site
    for await (const object of store.list(key, task.signal)) if (object.key === key) return object.bytes
    throw new Error('it is gone')
  }

  private refusal(reason: string) {
    const { base, task } = this.site
    const unfinished = this.adoption!.objects.filter(({ left }) => left > 0)
    const help = ` Then run millrace backfill for "${task.sink}", which writes those that this app has already left out.`
    return cannotAdopt(
      base,
      unfinished.map(({ key }) => key),
      reason,
      unfinished.some(hasBegun) ? help : '',
    )
  }
}
