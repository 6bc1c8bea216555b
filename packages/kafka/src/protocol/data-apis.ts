import {
  api,
  array,
  boolean,
  byTopic,
  int8,
  int16,
  int32,
  int64,
  list,
  nullableArray,
  nullableBytes,
  nullableString,
  string,
  struct,
  uuid,
} from './fields.ts'

export const ApiVersions = api(
  { name: 'ApiVersions', key: 18, versions: [0, 0] },
  {},
  { error: int16, apis: list({ key: int16, least: int16, most: int16 }) },
)

export const Metadata = api(
  { name: 'Metadata', key: 3, versions: [11, 11], flexibleFrom: 11 },
  { topics: nullableArray(struct({ id: uuid, name: string })), autoCreate: boolean, withOperations: boolean },
  {
    throttleMs: int32,
    brokers: list({ id: int32, host: string, port: int32, rack: nullableString }),
    clusterId: nullableString,
    controller: int32,
    topics: list({
      error: int16,
      name: string,
      id: uuid,
      internal: boolean,
      partitions: list({
        error: int16,
        partition: int32,
        leader: int32,
        leaderEpoch: int32,
        replicas: array(int32),
        inSync: array(int32),
        offline: array(int32),
      }),
      operations: int32,
    }),
  },
)

export const FindCoordinator = api(
  { name: 'FindCoordinator', key: 10, versions: [2, 2] },
  { key: string, type: int8 },
  { throttleMs: int32, error: int16, message: nullableString, id: int32, host: nullableString, port: int32 },
)

export const Produce = api(
  { name: 'Produce', key: 0, versions: [8, 8] },
  { transactionalId: string, acks: int16, timeoutMs: int32, topics: byTopic({ records: nullableBytes }) },
  {
    topics: byTopic({
      error: int16,
      baseOffset: int64,
      appendTime: int64,
      start: int64,
      recordErrors: list({ index: int32, message: nullableString }),
      message: nullableString,
    }),
    throttleMs: int32,
  },
)

/** The first version that names topics by id, so that a recreated topic is never read at its predecessor's offsets. */
export const Fetch = api(
  { name: 'Fetch', key: 1, versions: [13, 13], flexibleFrom: 13 },
  {
    replica: int32,
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32,
    committedOnly: boolean,
    session: int32,
    sessionEpoch: int32,
    topics: list({
      id: uuid,
      partitions: list({
        partition: int32,
        leaderEpoch: int32,
        offset: int64,
        lastFetchedEpoch: int32,
        start: int64,
        maxBytes: int32,
      }),
    }),
    forgotten: list({ id: uuid, partitions: array(int32) }),
    rack: string,
  },
  {
    throttleMs: int32,
    error: int16,
    session: int32,
    topics: list({
      id: uuid,
      partitions: list({
        partition: int32,
        error: int16,
        end: int64,
        stable: int64,
        start: int64,
        aborted: nullableArray(struct({ producerId: int64, firstOffset: int64 })),
        preferredReplica: int32,
        records: nullableBytes,
      }),
    }),
  },
)

export const ListOffsets = api(
  { name: 'ListOffsets', key: 2, versions: [5, 5] },
  { replica: int32, committedOnly: boolean, topics: byTopic({ leaderEpoch: int32, timestamp: int64 }) },
  { throttleMs: int32, topics: byTopic({ error: int16, timestamp: int64, offset: int64, leaderEpoch: int32 }) },
)

/** For an `epoch`, gives the greatest one up to it that the leader has had, and the offset at which that one ends. */
export const OffsetForLeaderEpoch = api(
  { name: 'OffsetForLeaderEpoch', key: 23, versions: [3, 3] },
  { replica: int32, topics: byTopic({ leaderEpoch: int32, epoch: int32 }) },
  {
    throttleMs: int32,
    topics: list({ topic: string, partitions: list({ error: int16, partition: int32, epoch: int32, end: int64 }) }),
  },
)

export const DeleteRecords = api(
  { name: 'DeleteRecords', key: 21, versions: [1, 1] },
  { topics: byTopic({ offset: int64 }), timeoutMs: int32 },
  { throttleMs: int32, topics: byTopic({ start: int64, error: int16 }) },
)
