import { Produce } from './data-apis.ts'
import { api, array, boolean, byTopic, int16, int32, int64, list, nullableString, since, string } from './fields.ts'

const producer = { producerId: int64, epoch: int16 }
const outcome = { throttleMs: int32, error: int16 }
const outcomes = { throttleMs: int32, topics: byTopic({ error: int16 }) }

export const InitProducerId = api(
  { name: 'InitProducerId', key: 22, versions: [3, 4], flexibleFrom: 2 },
  { transactionalId: string, timeoutMs: int32, ...producer },
  { ...outcome, ...producer },
)

export const AddPartitionsToTxn = api(
  { name: 'AddPartitionsToTxn', key: 24, versions: [1, 2] },
  { transactionalId: string, ...producer, topics: list({ topic: string, partitions: array(int32) }) },
  outcomes,
)

export const AddOffsetsToTxn = api(
  { name: 'AddOffsetsToTxn', key: 25, versions: [1, 2] },
  { transactionalId: string, ...producer, group: string },
  outcome,
)

export const TxnOffsetCommit = api(
  { name: 'TxnOffsetCommit', key: 28, versions: [1, 1], flexibleFrom: 3 },
  {
    transactionalId: string,
    group: string,
    ...producer,
    generation: since(3, int32, -1),
    memberId: since(3, string, ''),
    instanceId: since(3, nullableString, null),
    topics: byTopic({ offset: int64, leaderEpoch: since(2, int32, -1), metadata: nullableString }),
  },
  outcomes,
)

export const EndTxn = api(
  { name: 'EndTxn', key: 26, versions: [1, 2], flexibleFrom: 3 },
  { transactionalId: string, ...producer, commit: boolean },
  { ...outcome, producerId: since(5, int64, -1), epoch: since(5, int16, -1) },
)

/** The requests of one version of the transaction protocol. */
export interface TransactionProtocol {
  readonly version: 1 | 2
  readonly Produce: typeof Produce
  readonly TxnOffsetCommit: typeof TxnOffsetCommit
  readonly EndTxn: typeof EndTxn
}

export const TRANSACTIONS_V1: TransactionProtocol = { version: 1, Produce, TxnOffsetCommit, EndTxn }

/** KIP-890. A broker adds a partition to the transaction when it is written, and each transaction has an epoch of its own. */
export const TRANSACTIONS_V2: TransactionProtocol = {
  version: 2,
  Produce: { ...Produce, versions: [12, 12] },
  TxnOffsetCommit: { ...TxnOffsetCommit, versions: [5, 5] },
  EndTxn: { ...EndTxn, versions: [5, 5] },
}
