import type { OffsetOwningWriter, SinkTask } from '@millrace/core'
import { Claim } from './checkpoint.ts'
import { ChangeEncoder } from './mirror/change-encoder.ts'
import { Mirror } from './mirror/mirror.ts'
import type { Peers } from './mirror/peers.ts'
import type { SinkSettings } from './options.ts'
import { Pass } from './pass.ts'
import type { SinkDatabase } from './port.ts'
import { rowsOf } from './row.ts'
import { RowEncoder } from './row-encoder.ts'
import { Shapes } from './shapes.ts'
import { WindowWrite } from './window-write.ts'

/** Writes one partition. */
export function openWriter(
  database: SinkDatabase,
  settings: SinkSettings,
  task: SinkTask,
  peers: Peers,
): OffsetOwningWriter {
  const shapes = new Shapes()
  const rows = new RowEncoder(settings, task, shapes)
  const changes = settings.debezium && new ChangeEncoder(settings, settings.debezium, task, shapes)
  let mirror: Mirror | undefined
  const release = database.hold()
  let claim: Claim
  let settled = -1

  return {
    async claim() {
      const { app, sink, topic, partition } = task
      await database.prepare()
      claim = await Claim.take(database, { app, sink, topic, partition })
      return claim.position
    },
    ...(changes && { skips: (record) => changes.skips(record) }),
    encode: changes ? (record) => changes.encode(record) ?? rows.encode(record) : (record) => rows.encode(record),
    async write(batches, position) {
      const windowRows = () => rowsOf(batches, shapes.byId)
      if (changes?.hasEncoded) {
        mirror ??= new Mirror(database, settings, task, peers, claim)
        await mirror.write(windowRows, position)
      } else {
        const window = new WindowWrite(database, settings, task, windowRows)
        await window.settle<Pass>(
          (write) => claim.commit(position, write),
          async (transaction, bindings) => {
            const pass = new Pass(transaction, settings, bindings)
            await pass.run(window.rows, window.rejected)
            return pass
          },
        )
      }
      // Row numbers may have gaps, so this never passes the last row of the window.
      settled += batches.reduce((sum, batch) => sum + batch.count, 0)
      shapes.release(settled)
    },
    close() {
      mirror?.close()
      return release()
    },
  }
}
