import { foreignKeyJoin, foreignKeySelfJoin, selfLookup, twoJoins, unevenTables } from './joins.ts'
import { crcKeys, numberKeys } from './keys.ts'
import { multipart } from './multipart.ts'
import { markers, takeover } from './objects.ts'
import { mergedStages, pattern, removedSinks, twoStarts } from './positions.ts'
import { chainedWindows, customSource, tableGroups } from './repartitions.ts'
import type { Sample } from './sample.ts'
import { schemaHeaders, sinkFeeds } from './sink-feeds.ts'
import { strippedField } from './tables.ts'
import { parkedRecords, wallTimers } from './timers.ts'

/** The samples that need no server. */
export const LOCAL: readonly Sample[] = [
  ...[chainedWindows, tableGroups, customSource],
  ...[foreignKeyJoin, foreignKeySelfJoin, unevenTables, selfLookup, twoJoins],
  ...[numberKeys, crcKeys],
  ...[pattern, twoStarts, removedSinks, mergedStages],
  strippedField,
  ...[wallTimers, parkedRecords],
  ...[sinkFeeds, schemaHeaders],
  ...[markers, takeover],
]

export const KILLED: readonly Sample[] = [...LOCAL, multipart]
