import type { SinkRecord } from '@millrace/core'
import type { Folders } from '../keys/folders.ts'
import { stateOf, updateState } from '../stored.ts'
import { Adoption } from './adoption.ts'
import { cannotAdopt, findUncommitted, type Site } from './find-uncommitted.ts'

/** Keeps a task from doubling what another writer, such as Kafka Connect, uploaded after its last offset commit. */
export class Takeover {
  private adoption: Adoption | undefined
  /** A file has begun after the last adopted record. */
  private passed = false

  constructor(
    private readonly site: Site,
    private readonly folders: Folders,
  ) {}

  async open({ offset, inherited }: { readonly offset: number; readonly inherited: boolean }): Promise<void> {
    const { task, settings } = this.site
    const { adopt } = settings
    let { adopted } = stateOf(task)
    if (adopt && (inherited || (adopt.atFirstStart && !adopted))) {
      adopted = await findUncommitted(this.site, offset)
      const records = adopted.reduce((sum, { left }) => sum + left, 0)
      const fields = { sink: task.sink, topic: task.topic, partition: task.partition, objects: adopted.length, records }
      if (records > 0) task.logger.info(fields, "Leaving out the records that another writer's last objects hold.")
    }
    if (!adopted) return
    const objects = adopted.filter(({ left, last }) => left > 0 || last >= offset).map((object) => ({ ...object }))
    updateState(task, { adopted: objects })
    if (objects.length > 0) this.adoption = new Adoption(objects, adopt?.contiguous ?? false)
  }

  skips(record: SinkRecord): boolean {
    if (!this.adoption) return false
    const { task } = this.site
    return this.adoption.holds(task.placeOf(record).offset, () => this.folders.of(record, task.bucketOf(record)))
  }

  /** A misfit is refused here, since a throw from `skips` would be blamed on one record and follow `onError`. */
  beforeUpload(firstOffset: number): void {
    if (!this.adoption) return
    const { objects, misfit } = this.adoption
    if (misfit) {
      const keys = objects.filter(({ left }) => left > 0).map(({ key }) => key)
      throw cannotAdopt(this.site.base, keys, misfit)
    }
    this.passed ||= this.adoption.endsBefore(firstOffset)
  }

  /** Until the window is visible it may be read again, and must then leave out the same records. */
  committed(): void {
    if (!this.adoption || !this.passed) return
    this.adoption = undefined
    updateState(this.site.task, { adopted: [] })
  }
}
