import { api, array, boolean, byTopic, int16, int32, int64, list, nullableString, string } from './fields.ts'

const producer = { producerId: int64, epoch: int16 }
const outcome = { throttleMs: int32, error: int16 }
const outcomes = { throttleMs: int32, topics: byTopic({ error: int16 }) }

export const InitProducerId = api(
  { name: 'InitProducerId', key: 22, versions: [4, 4], flexibleFrom: 4 },
  { transactionalId: string, timeoutMs: int32, ...producer },
  { ...outcome, ...producer },
)

export const AddPartitionsToTxn = api(
  { name: 'AddPartitionsToTxn', key: 24, versions: [2, 2] },
  { transactionalId: string, ...producer, topics: list({ topic: string, partitions: array(int32) }) },
  outcomes,
)

export const AddOffsetsToTxn = api(
  { name: 'AddOffsetsToTxn', key: 25, versions: [2, 2] },
  { transactionalId: string, ...producer, group: string },
  outcome,
)

export const TxnOffsetCommit = api(
  { name: 'TxnOffsetCommit', key: 28, versions: [1, 1] },
  { transactionalId: string, group: string, ...producer, topics: byTopic({ offset: int64, metadata: nullableString }) },
  outcomes,
)

export const EndTxn = api(
  { name: 'EndTxn', key: 26, versions: [2, 2] },
  { transactionalId: string, ...producer, commit: boolean },
  outcome,
)
