import {
  api,
  array,
  boolean,
  int8,
  int16,
  int32,
  list,
  nullableArray,
  nullableString,
  since,
  string,
  struct,
} from './fields.ts'

/** The resource type of a topic in the requests for settings. */
export const TOPIC_RESOURCE = 2

const outcome = { name: string, error: int16, message: nullableString }
const setting = { name: string, value: nullableString, readOnly: boolean, source: int8, sensitive: boolean }
const resourceOutcome = { error: int16, message: nullableString, type: int8, name: string }

export const CreateTopics = api(
  { name: 'CreateTopics', key: 19, versions: [4, 5], flexibleFrom: 5 },
  {
    topics: list({
      name: string,
      partitions: int32,
      replicationFactor: int16,
      assignments: list({ partition: int32, brokers: array(int32) }),
      config: list({ name: string, value: string }),
    }),
    timeoutMs: int32,
    validateOnly: boolean,
  },
  {
    throttleMs: int32,
    topics: list({
      ...outcome,
      partitions: since(5, int32, -1),
      // Also -1 for a user who may not read the topic's settings.
      replicationFactor: since(5, int16, -1),
      config: since(5, nullableArray(struct(setting)), null),
    }),
  },
)

export const CreatePartitions = api(
  { name: 'CreatePartitions', key: 37, versions: [0, 1] },
  {
    topics: list({ name: string, partitions: int32, assignments: nullableArray(struct({ brokers: array(int32) })) }),
    timeoutMs: int32,
    validateOnly: boolean,
  },
  { throttleMs: int32, topics: list(outcome) },
)

export const DeleteTopics = api(
  { name: 'DeleteTopics', key: 20, versions: [1, 3] },
  { names: array(string), timeoutMs: int32 },
  { throttleMs: int32, topics: list({ name: string, error: int16 }) },
)

export const DescribeConfigs = api(
  { name: 'DescribeConfigs', key: 32, versions: [1, 2] },
  { resources: list({ type: int8, name: string, keys: nullableArray(string) }), withSynonyms: boolean },
  {
    throttleMs: int32,
    resources: list({
      ...resourceOutcome,
      config: list({
        ...setting,
        synonyms: list({ name: string, value: nullableString, source: int8 }),
      }),
    }),
  },
)

export const IncrementalAlterConfigs = api(
  { name: 'IncrementalAlterConfigs', key: 44, versions: [0, 0] },
  {
    resources: list({ type: int8, name: string, config: list({ name: string, operation: int8, value: string }) }),
    validateOnly: boolean,
  },
  { throttleMs: int32, resources: list(resourceOutcome) },
)
