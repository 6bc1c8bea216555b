import { type Parameter, qualified } from '../database/dialect.ts'
import type { Session } from '../database/session.ts'
import type { TableName } from '../database/table-name.ts'
import type { Checkpoints, OwnTable, TaskId } from './port.ts'

const TYPES = {
  app: 'VARCHAR(200)',
  sink: 'VARCHAR(200)',
  topic: 'VARCHAR(255)',
  topic_partition: 'INTEGER',
  version: 'INTEGER',
  epoch: 'BIGINT',
  checkpoint: 'TEXT',
}
const COLUMNS = Object.keys(TYPES).join(', ')

export const offsetsTableAt = (name: TableName): OwnTable => ({
  name,
  holds: 'offsets',
  grants: 'SELECT, INSERT and UPDATE',
  columns: TYPES,
  key: ['app', 'sink', 'topic', 'topic_partition'],
})

/** The offsets table, for a session that is in a transaction. */
export function checkpointsIn(session: Session, name: TableName): Checkpoints {
  const { dialect } = session
  const table = qualified(dialect, name)
  const run = (statement: (bind: (value: Parameter) => string) => string) => {
    const parameters: Parameter[] = []
    return session.query(
      statement((value) => dialect.bind(parameters, value)),
      parameters,
    )
  }
  const is = (bind: (value: Parameter) => string, { app, sink, topic, partition }: TaskId) =>
    `app = ${bind(app)} AND sink = ${bind(sink)} AND topic = ${bind(topic)} AND topic_partition = ${bind(partition)}`
  const unlessPresent = dialect.name === 'mysql' ? 'ON DUPLICATE KEY UPDATE epoch = epoch' : 'ON CONFLICT DO NOTHING'
  // A SQLite transaction has the whole file.
  const forUpdate = dialect.name === 'sqlite' ? '' : ' FOR UPDATE'
  return {
    async lock(task, initial) {
      const values = [task.app, task.sink, task.topic, task.partition, initial.version, initial.epoch, initial.position]
      await run((bind) => `INSERT INTO ${table} (${COLUMNS}) VALUES (${values.map(bind).join(', ')}) ${unlessPresent}`)
      const { rows } = await run(
        (bind) => `SELECT version, epoch, checkpoint FROM ${table} WHERE ${is(bind, task)}${forUpdate}`,
      )
      const [version, epoch, position] = rows[0]!
      return { version: Number(version), epoch: Number(epoch), position: String(position) }
    },
    async replace(task, from, to) {
      const { count } = await run(
        (
          bind,
        ) => `UPDATE ${table} SET version = ${bind(to.version)}, epoch = ${bind(to.epoch)}, checkpoint = ${bind(to.position)}
          WHERE ${is(bind, task)} AND epoch = ${bind(from.epoch)} AND checkpoint = ${bind(from.position)}`,
      )
      return count === 1
    },
    async tasksOf({ app, sink }) {
      const { rows } = await run(
        (bind) =>
          `SELECT topic, topic_partition FROM ${table} WHERE app = ${bind(app)} AND sink = ${bind(sink)} ORDER BY 1, 2`,
      )
      return rows.map(([topic, partition]) => ({ app, sink, topic: String(topic), partition: Number(partition) }))
    },
  }
}
