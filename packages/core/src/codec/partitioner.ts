import { crc32 } from 'node:zlib'
import type { Payload } from '../ports/log.ts'

/** How producers place keys: Java by murmur2, librdkafka (Python, .NET, C) by CRC-32, and Go's clients by FNV-1a. */
export const PARTITIONERS = ['murmur2', 'crc32', 'fnv1a'] as const
export type Partitioner = (typeof PARTITIONERS)[number]

const SEED = 0x9747b28c
const MIX = 0x5bd1e995
const scratch = Buffer.allocUnsafeSlow(1024)

/** The partition that a producer gives this key. By default the producer is Kafka's Java client. */
export function partitionFor(key: Payload, partitions: number, partitioner: Partitioner = 'murmur2'): number {
  if (partitions === 1) return 0
  if (typeof key !== 'string') return hashOf(key, 0, key.length, partitioner) % partitions
  if (key.length * 3 > scratch.length) return partitionFor(Buffer.from(key), partitions, partitioner)
  for (let index = 0; index < key.length; index++) {
    const unit = key.charCodeAt(index)
    if (unit > 0x7f) return hashOf(scratch, 0, scratch.write(key), partitioner) % partitions
    scratch[index] = unit
  }
  return hashOf(scratch, 0, key.length, partitioner) % partitions
}

/** The hash of `bytes[start, end)`, made positive as the partitioner's own clients make it. */
export function hashOf(bytes: Buffer, start: number, end: number, partitioner: Partitioner): number {
  if (partitioner === 'murmur2') return murmur2(bytes, start, end) & 0x7fffffff
  return partitioner === 'crc32' ? crc32(bytes.subarray(start, end)) : Math.abs(fnv1a(bytes, start, end))
}

function fnv1a(bytes: Buffer, start: number, end: number): number {
  let state = 0x811c9dc5 | 0
  for (let at = start; at < end; at++) state = Math.imul(state ^ bytes[at]!, 0x01000193)
  return state
}

function murmur2(bytes: Buffer, start: number, end: number): number {
  let state = SEED ^ (end - start)
  let at = start
  for (; at + 4 <= end; at += 4) {
    const word = Math.imul(bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24), MIX)
    state = Math.imul(state, MIX) ^ Math.imul(word ^ (word >>> 24), MIX)
  }
  const left = end - at
  if (left > 2) state ^= bytes[at + 2]! << 16
  if (left > 1) state ^= bytes[at + 1]! << 8
  if (left > 0) state = Math.imul(state ^ bytes[at]!, MIX)
  state = Math.imul(state ^ (state >>> 13), MIX)
  return state ^ (state >>> 15)
}
