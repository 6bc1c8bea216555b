import { API_VERSIONS_KEY, type Api, int16, int32, list, string, struct } from './fields.ts'
import { WireReader } from './wire.ts'

const FINALIZED_TAG = 2
const ranges = list({ key: int16, least: int16, most: int16 })
const finalized = list({ name: string, level: int16, leastLevel: int16 })

/** The version of ApiVersions that gives the level of each feature which the whole cluster has agreed on. */
export const Features: Api<{ software: string; softwareVersion: string }, ReadonlyMap<string, number>> = {
  name: 'ApiVersions',
  key: API_VERSIONS_KEY,
  versions: [3, 3],
  flexibleFrom: 3,
  request: struct({ software: string, softwareVersion: string }),
  reply: {
    read(from) {
      // The error, the versions and the throttle time. A reply with an error names no feature.
      for (const field of [int16, ranges, int32]) field.read(from)
      const levels = new Map<string, number>()
      from.skipTags((tag, bytes) => {
        if (tag !== FINALIZED_TAG) return
        for (const { name, level } of finalized.read(new WireReader(bytes, true))) levels.set(name, level)
      })
      return levels
    },
  },
}
