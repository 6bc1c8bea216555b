import type { OffsetOwningWriter, SinkBatch, SinkTask } from '@millrace/core'
import { faultOf } from '../database/failure.ts'
import { Claim } from './checkpoint.ts'
import { isDeletion, isTombstone } from './debezium.ts'
import { evolve } from './evolve.ts'
import type { SinkSettings } from './options.ts'
import { NeedsEvolving, Pass, type Rejection } from './pass.ts'
import type { SinkDatabase } from './port.ts'
import { rowsOf } from './row.ts'
import { RowEncoder } from './row-encoder.ts'

/** After a deadlock, or a table that changed under us. Beyond this, the runtime pauses and takes the task afresh. */
const MOST_RETRIES = 8

/** Rolls a pass back, so that its dead letters are written before anything commits and while no lock is held. */
class HasRejections extends Error {
  constructor(readonly rejections: Rejection[]) {
    super()
  }
}

/** Writes one partition. */
export function openWriter(database: SinkDatabase, settings: SinkSettings, task: SinkTask): OffsetOwningWriter {
  const encoder = new RowEncoder(settings, task)
  const release = database.hold()
  let claim: Claim
  let settled = -1

  async function commit(batches: readonly SinkBatch[], position: string): Promise<Pass> {
    const rejected = new Set<number>()
    let evolved = false
    let atOnce = false
    for (let retries = 0; ; ) {
      try {
        return await claim.commit(position, async (transaction) => {
          if (atOnce) await transaction.checkAtOnce()
          const pass = new Pass(transaction, settings, database.dialect, evolved)
          await pass.run(() => rowsOf(batches, encoder.shapes), rejected)
          if (pass.rejections.length > 0) throw new HasRejections(pass.rejections)
          return pass
        })
      } catch (error) {
        const fault = faultOf(error)
        if (error instanceof NeedsEvolving) {
          await evolve(database, settings, rowsOf(batches, encoder.shapes))
          evolved = true
        } else if (error instanceof HasRejections) {
          for (const { row, error: cause } of error.rejections.sort((a, b) => a.row.number - b.row.number)) {
            await row.batch.reject(row.index, cause)
            rejected.add(row.number)
          }
        } else if (fault === 'row' && !atOnce) atOnce = true
        else if ((fault !== 'conflict' && fault !== 'schema') || ++retries > MOST_RETRIES) throw error
        if (task.signal.aborted) throw task.signal.reason
      }
    }
  }

  return {
    async claim() {
      const { app, sink, topic, partition } = task
      await database.prepare()
      claim = await Claim.take(database, { app, sink, topic, partition })
      return claim.position
    },
    ...(settings.debezium && {
      skips: ({ value }) =>
        settings.deleteEnabled ? settings.pkMode !== 'record_key' && isTombstone(value) : isDeletion(value),
    }),
    encode: (record) => encoder.encode(record),
    async write(batches, position) {
      const { written, unmatched } = await commit(batches, position)
      // Row numbers may have gaps, so this never passes the last row of the window.
      settled += batches.reduce((sum, batch) => sum + batch.count, 0)
      encoder.release(settled)
      for (const [name, records] of written) task.wrote({ name, records })
      if (unmatched > 0) task.logger.warn({ sink: task.sink, unmatched }, `${unmatched} updates matched no row`)
    },
    close: release,
  }
}
