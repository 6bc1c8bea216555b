export { keyId, keyOf } from './key-id.ts'
export { hashOf, PARTITIONERS, type Partitioner, partitionFor } from './partitioner.ts'
export { decodeValue, encodeValue, isPlain, valueEncoder } from './value.ts'
