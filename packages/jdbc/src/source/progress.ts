// A source's position in terms that another tool can share: the id and the time of the last row that was read.
import { Instant } from '@millrace/core'
import type { Parameter } from '../database/dialect.ts'
import { withSession } from '../database/pool.ts'
import type { Session } from '../database/session.ts'
import { type Cursor, cursorOf, idOf, type Position, positionOf, resume } from './cursor.ts'
import { checkSourceOptions, type JdbcSourceOptions } from './options.ts'
import { timeParameter, timeReader } from './places.ts'
import { describeRelation, type Relation } from './relation.ts'

/** It has the id, the time or both, as the source's mode has. */
export interface Progress {
  readonly id?: bigint | undefined
  readonly time?: Instant | undefined
}

/** The cursor of any row with this time, which has the time in the column's own form. */
async function cursorAt(session: Session, relation: Relation, time: Instant): Promise<Cursor | undefined> {
  const { dialect } = session
  const { sql } = relation.order[0]!
  const parameters: Parameter[] = []
  const typed = timeParameter(session, relation, time)
  const bound = dialect.bind(parameters, typed ?? time.toString())
  const matches = typed === undefined ? `julianday(${sql}) = julianday(${bound})` : `${sql} = ${bound}`
  const { rows } = await session.select(`${relation.select} WHERE ${matches} LIMIT 1`, parameters)
  return rows[0] && cursorOf(rows[0], relation, dialect)
}

/** The position from which `jdbcSource` with these options reads the rows after `progress`. */
export function positionAfter(url: string, options: JdbcSourceOptions, { id, time }: Progress): Promise<Position> {
  const settings = checkSourceOptions(url, options)
  return withSession(settings.connection, async (session) => {
    const relation = await describeRelation(session, settings)
    const idMark = { digits: String(id) }
    if (settings.mode === 'incrementing') return positionOf(relation, [idMark])
    const tie = settings.mode === 'timestamp' ? undefined : await cursorAt(session, relation, time!)
    if (tie) return positionOf(relation, [tie[0]!, idMark])
    return positionOf(relation, null, new Instant(time!.epochMicroseconds + 1n).toString())
  })
}

/** How far a position has come, or undefined if it is at the start. */
export async function progressOf(
  url: string,
  options: JdbcSourceOptions,
  stored: unknown,
): Promise<Progress | undefined> {
  const settings = checkSourceOptions(url, options)
  const position = stored as Position
  const { after, since } = position
  if (settings.mode === 'bulk') return undefined
  if (!after) return since === undefined ? undefined : { time: new Instant(new Instant(since).epochMicroseconds - 1n) }
  if (settings.mode === 'incrementing') return { id: idOf(after) }
  return withSession(settings.connection, async (session) => {
    const relation = await describeRelation(session, settings)
    const [mark, ...rest] = resume(position, relation)!
    const time = new Instant(timeReader(session, relation)(typeof mark === 'object' ? idOf([mark]) : mark))
    return { time, id: settings.mode === 'timestamp' ? undefined : idOf(rest) }
  })
}
