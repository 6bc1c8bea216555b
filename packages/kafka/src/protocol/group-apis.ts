import {
  api,
  array,
  boolean,
  byTopic,
  bytes,
  int16,
  int32,
  int64,
  list,
  nullableArray,
  nullableString,
  string,
  struct,
} from './fields.ts'

const identity = { memberId: string, instanceId: nullableString }
const outcome = { throttleMs: int32, error: int16 }

export const JoinGroup = api(
  { name: 'JoinGroup', key: 11, versions: [5, 5] },
  {
    group: string,
    sessionTimeoutMs: int32,
    rebalanceTimeoutMs: int32,
    ...identity,
    protocolType: string,
    protocols: list({ name: string, subscription: bytes }),
  },
  {
    ...outcome,
    generation: int32,
    protocol: nullableString,
    leader: string,
    memberId: string,
    members: list({ ...identity, subscription: bytes }),
  },
)

export const SyncGroup = api(
  { name: 'SyncGroup', key: 14, versions: [3, 3] },
  { group: string, generation: int32, ...identity, assignments: list({ memberId: string, assignment: bytes }) },
  { ...outcome, assignment: bytes },
)

export const Heartbeat = api(
  { name: 'Heartbeat', key: 12, versions: [3, 3] },
  { group: string, generation: int32, ...identity },
  outcome,
)

export const LeaveGroup = api(
  { name: 'LeaveGroup', key: 13, versions: [3, 3] },
  { group: string, members: list(identity) },
  { ...outcome, members: list({ ...identity, error: int16 }) },
)

export const OffsetFetch = api(
  { name: 'OffsetFetch', key: 9, versions: [7, 7], flexibleFrom: 7 },
  {
    group: string,
    topics: nullableArray(struct({ topic: string, partitions: array(int32) })),
    requireStable: boolean,
  },
  {
    throttleMs: int32,
    topics: byTopic({ offset: int64, leaderEpoch: int32, metadata: nullableString, error: int16 }),
    error: int16,
  },
)

export const DescribeGroups = api(
  { name: 'DescribeGroups', key: 15, versions: [1, 2] },
  { groups: array(string) },
  {
    throttleMs: int32,
    groups: list({
      error: int16,
      group: string,
      state: string,
      protocolType: string,
      protocol: string,
      members: list({ memberId: string, clientId: string, host: string, subscription: bytes, assignment: bytes }),
    }),
  },
)

export const DeleteGroups = api(
  { name: 'DeleteGroups', key: 42, versions: [0, 1] },
  { groups: array(string) },
  { throttleMs: int32, groups: list({ group: string, error: int16 }) },
)
