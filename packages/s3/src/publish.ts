import { MillraceError, type SinkTask } from '@millrace/core'
import { checkVersion, type Prepared } from './stored.ts'
import type { ObjectStore } from './stores/port.ts'

export interface Publisher {
  readonly store: ObjectStore
  /** What stands before a key in messages. */
  readonly base: string
  readonly task: SinkTask
}

export const recordsOf = ({ first, last, count }: Omit<Prepared, 'v' | 'uploads'>): string =>
  `${count} record${count === 1 ? '' : 's'} from offsets ${first} to ${last}`

/** Makes committed uploads visible. Any process may do so, any number of times. */
export async function publish(prepared: Prepared, { store, base, task }: Publisher): Promise<void> {
  const { first, count, uploads } = checkVersion(prepared)
  const { topic, partition, signal } = task
  const origin = { topic, partition, offset: first }
  for (const upload of uploads) {
    const name = base + upload.key
    const answer = await store.complete(upload, signal)
    // A refusal proves nothing: it is also the answer for what was completed before.
    const holder = answer === 'completed' ? 'ours' : await store.whose(upload, signal)
    if (holder === 'ours') {
      task.wrote({ name, records: upload === uploads.at(-1) ? count : 0, bytes: upload.bytes })
    } else if (holder === 'other') {
      const reason = `${name} exists, and is not the object that this sink committed, which has ${recordsOf(prepared)}.`
      const help =
        'Another writer uses this prefix, or these offsets were written before. Move that object away and start ' +
        'again: the committed one then takes its place.'
      throw new MillraceError('MR_S3_KEY_TAKEN', `${reason} ${help}`, { origin })
    } else if (answer === 'exists') {
      throw new MillraceError('MR_S3', `${name} was deleted during its upload.`, { origin, retryable: true })
    } else {
      const reason = `The upload of ${name}, with ${recordsOf(prepared)}, was committed but is gone.`
      throw Object.assign(new MillraceError('MR_S3_UPLOAD_LOST', reason, { origin }), { lost: true })
    }
  }
}
