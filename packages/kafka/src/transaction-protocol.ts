import type { Cluster } from './cluster.ts'
import { Features } from './protocol/features.ts'
import { TRANSACTIONS_V1, TRANSACTIONS_V2, type TransactionProtocol } from './protocol/transaction-apis.ts'

/** Kafka's default `add.partitions.to.txn.retry.backoff.ms`. */
const COLLISION_MS = 20

/**
 * Version 2 saves a commit one round trip, because each broker adds its own partitions to the transaction. But the
 * coordinator takes one such change at a time, and a broker that comes second pauses before it tries again. So it is
 * chosen only where the round trip is longer than those pauses, which is always so on one broker.
 */
export function chooseTransactionProtocol(cluster: Cluster): Promise<TransactionProtocol> {
  return cluster.withController(async (connection) => {
    const { Produce, TxnOffsetCommit, EndTxn } = TRANSACTIONS_V2
    for (const api of [Features, Produce, TxnOffsetCommit, EndTxn]) {
      if (!(await connection.speaks(api))) return TRANSACTIONS_V1
    }
    let roundTripMs = Infinity
    // Of several tries, the quickest was held up the least by this process starting.
    for (let tries = 0; tries < 3; tries++) {
      const sentAt = performance.now()
      const levels = await connection.call(Features, { software: 'millrace', softwareVersion: 'unknown' })
      roundTripMs = Math.min(roundTripMs, performance.now() - sentAt)
      if ((levels.get('transaction.version') ?? 0) < 2) return TRANSACTIONS_V1
      if (roundTripMs < COLLISION_MS * (cluster.topology.brokers.size - 1)) return TRANSACTIONS_V1
      if (cluster.topology.brokers.size === 1) break
    }
    return TRANSACTIONS_V2
  })
}
