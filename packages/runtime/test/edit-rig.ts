import { partitionFor } from '@millrace/core'
import { planRebuild } from '@millrace/runtime'
import { defineSink } from 'millrace'
import { clusterRig } from './cluster-rig.ts'

/** A cluster whose records are `[key, value]` pairs, placed as Kafka's Java client places them. */
export function editRig(topics) {
  const rig = clusterRig(topics)
  let time = 0
  const records = (topic) =>
    rig.cluster.topic(topic).partitions.flatMap((partition) => partition.read(partition.bounds.start, Infinity).records)
  const pairs = (topic) =>
    records(topic).map(({ key, value }) => [key && String(key), value && JSON.parse(String(value))])
  return {
    ...rig,
    records,
    pairs,
    /** `rows` is an object, or a list of pairs. Each record is one second after the last. */
    async put(topic, rows, partitions = rig.cluster.topic(topic).partitions.length) {
      const outbox = rig.log.outbox()
      for (const [key, value] of Array.isArray(rows) ? rows : Object.entries(rows)) {
        const partition = partitionFor(key, partitions)
        const bytes = value === null || Buffer.isBuffer(value) ? value : JSON.stringify(value)
        outbox.append(topic, partition, key, bytes, 1000 * time++, [])
      }
      await (await rig.log.claim('test')).commit({ outboxes: [outbox] })
    },
    /** A topic as a table. */
    latest: (topic) =>
      Object.fromEntries(Object.entries(Object.fromEntries(pairs(topic))).filter(([, value]) => value !== null)),
    /** The values of each key of a topic, in order. */
    byKey(topic) {
      const all = {}
      for (const [key, value] of pairs(topic)) all[key] = [...(all[key] ?? []), value]
      return all
    },
    planRebuild: (build, name, settings = {}) => planRebuild(rig.planned(build, settings), rig.hostOf(), name),
  }
}

/** A sink that keeps each partition's position beside its rows. It refuses the values in `store.refuses`. */
export function database(name = 'db', options = {}) {
  const store = { rows: [], positions: new Map(), refuses: [] }
  const writer = ({ topic, partition }) => ({
    async claim() {
      await store.beforeClaim?.()
      return store.positions.get(`${topic}/${partition}`)
    },
    async write(batches, position) {
      const rows = []
      for (const batch of batches) {
        for (const [index, { value }] of batch.records.entries()) {
          if (store.refuses.includes(value?.n ?? value)) await batch.reject(index, new Error('it breaks a constraint'))
          else rows.push(value)
        }
      }
      store.rows.push(...rows)
      store.positions.set(`${topic}/${partition}`, position)
    },
  })
  const forget = async () => store.positions.clear()
  return { store, sink: defineSink.owningOffsets(name, writer, { forget, ...options }) }
}
