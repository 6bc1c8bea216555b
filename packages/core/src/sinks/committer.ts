// The one committer of a sink. It is an ordinary sink, on a topic of one partition that holds what the tasks prepared.
import { formatDuration, parseDuration } from '../duration.ts'
import { checkFunction } from '../options.ts'
import type { CommitterOptions, PlainWriter, PreparedEntry, Sink, SinkTask } from '../ports/sink.ts'
import { byBytes, policyOf } from '../rolling/rules.ts'

/** A commit has all its entries in memory, so a backlog of them is committed in parts. */
const MOST_BYTES = 16 << 20

export function committerSink<P>(
  sink: string,
  options: Pick<CommitterOptions<P>, 'commitInterval' | 'committer'>,
): Sink {
  const interval = parseDuration(`The sink "${sink}": commitInterval`, options.commitInterval)
  checkFunction(`The sink "${sink}": committer`, options.committer)
  // A window opens only after the last one's commit, so commits are at least this far apart.
  const window = policyOf(
    [
      { name: 'commitInterval', description: formatDuration(interval), at: ({ openedAt }) => openedAt + interval },
      byBytes(MOST_BYTES),
    ],
    { partitionDuration: undefined, grace: 0, timezone: 'UTC', byEventTime: false, timeOf: (_, now) => now },
  )

  async function writer(task: SinkTask): Promise<PlainWriter> {
    const { app, signal, clock, logger, token, wrote, topicId: id } = task
    const committer = await options.committer({
      ...{ app, sink, signal, clock, logger, token, wrote },
      get state() {
        return task.state
      },
      set state(state) {
        task.state = state
      },
    })
    return {
      open: ({ offset }) => committer.open?.({ id, offset }),
      encode: (record) => JSON.stringify({ offset: task.placeOf(record).offset, prepared: record.value }),
      write: (batch) =>
        committer.commit(
          Array.from(batch.encoded(), (bytes): PreparedEntry<P> => JSON.parse(String(bytes))),
          { id },
        ),
      close: () => committer.close?.(),
    }
  }
  const description = `the committer of ${sink}`
  return Object.freeze({ kind: 'plain', name: `${sink}-commits`, description, window, writer, onError: 'fail' })
}
