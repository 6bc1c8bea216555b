import {
  api,
  array,
  between,
  boolean,
  byTopic,
  int8,
  int16,
  int32,
  int64,
  list,
  NO_UUID,
  nullableArray,
  nullableBytes,
  nullableString,
  since,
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
  { name: 'Metadata', key: 3, versions: [7, 11], flexibleFrom: 9 },
  {
    topics: nullableArray(struct({ id: since(10, uuid, NO_UUID), name: string })),
    autoCreate: boolean,
    withClusterOperations: between(8, 10, boolean, false),
    withOperations: since(8, boolean, false),
  },
  {
    throttleMs: int32,
    brokers: list({ id: int32, host: string, port: int32, rack: nullableString }),
    clusterId: nullableString,
    controller: int32,
    topics: list({
      error: int16,
      name: string,
      id: since(10, uuid, NO_UUID),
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
      operations: since(8, int32, 0),
    }),
    clusterOperations: between(8, 10, int32, 0),
  },
)

export const FindCoordinator = api(
  { name: 'FindCoordinator', key: 10, versions: [1, 2] },
  { key: string, type: int8 },
  { throttleMs: int32, error: int16, message: nullableString, id: int32, host: nullableString, port: int32 },
)

export const Produce = api(
  { name: 'Produce', key: 0, versions: [7, 8], flexibleFrom: 9 },
  { transactionalId: string, acks: int16, timeoutMs: int32, topics: byTopic({ records: nullableBytes }) },
  {
    topics: byTopic({
      error: int16,
      baseOffset: int64,
      appendTime: int64,
      start: int64,
      recordErrors: since(8, list({ index: int32, message: nullableString }), []),
      message: since(8, nullableString, null),
    }),
    throttleMs: int32,
  },
)

const fetchedTopic = { topic: between(0, 12, string, ''), id: since(13, uuid, NO_UUID) }

/** Version 13 names topics by id, so that a recreated topic is never read at its predecessor's offsets. */
export const Fetch = api(
  { name: 'Fetch', key: 1, versions: [11, 13], flexibleFrom: 12 },
  {
    replica: int32,
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32,
    committedOnly: boolean,
    session: int32,
    sessionEpoch: int32,
    topics: list({
      ...fetchedTopic,
      partitions: list({
        partition: int32,
        leaderEpoch: int32,
        offset: int64,
        lastFetchedEpoch: since(12, int32, -1),
        start: int64,
        maxBytes: int32,
      }),
    }),
    forgotten: list({ ...fetchedTopic, partitions: array(int32) }),
    rack: string,
  },
  {
    throttleMs: int32,
    error: int16,
    session: int32,
    topics: list({
      ...fetchedTopic,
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

/** For a cluster that gives its topics no id. */
export const FetchByName: typeof Fetch = { ...Fetch, versions: [11, 12] }

export const ListOffsets = api(
  { name: 'ListOffsets', key: 2, versions: [4, 5] },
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
  { name: 'DeleteRecords', key: 21, versions: [0, 1] },
  { topics: byTopic({ offset: int64 }), timeoutMs: int32 },
  { throttleMs: int32, topics: byTopic({ start: int64, error: int16 }) },
)
