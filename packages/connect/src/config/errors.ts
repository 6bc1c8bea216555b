import { checkTopic, deadLetter, type Failure, type OnError } from '@millrace/core'
import { StageError } from '../stage-error.ts'
import { type Settings, words } from './settings.ts'

const TOPIC = 'errors.deadletterqueue.topic.name'

function stageOf(error: unknown): StageError | undefined {
  if (error instanceof StageError) return error
  return error instanceof Error ? stageOf(error.cause) : undefined
}

function contextHeaders({ code, origin, cause }: Failure, message: string, name: string, className: string) {
  const failed = stageOf(cause)
  return Object.entries({
    topic: origin.topic,
    partition: origin.partition,
    offset: origin.offset,
    'connector.name': name,
    'task.id': 0,
    stage: failed?.stage ?? 'TASK_PUT',
    'class.name': failed?.className ?? className,
    'exception.class.name': code,
    'exception.message': message,
    'exception.stacktrace': (cause instanceof Error && cause.stack) || message,
  }).map(([header, value]) => [`__connect.errors.${header}`, String(value)] as const)
}

/** The `errors.*` keys as an `onError`. `className` is the connector's. */
export function readErrorHandling(
  settings: Settings,
  name: string,
  className: string,
  reword: (message: string) => string,
): OnError {
  const tolerant = settings.choice('errors.tolerance', ['none', 'all'], 'none') === 'all'
  const topic = settings.parsed(TOPIC, (text) => checkTopic('it', text))
  const withContext = settings.flag('errors.deadletterqueue.context.headers.enable', false)
  settings.ignore(
    words(`errors.log.enable errors.log.include.messages errors.retry.timeout errors.retry.delay.max.ms
      errors.deadletterqueue.topic.replication.factor`),
  )
  if (topic && className.endsWith('SourceConnector')) {
    settings.warn(TOPIC, 'it has no effect on a source, as in Connect.')
    return tolerant ? 'skip' : 'fail'
  }
  if (topic && !tolerant)
    settings.warn(TOPIC, 'it has no effect unless errors.tolerance is all: a bad record stops the run.')
  if (tolerant && !topic) settings.warn('errors.tolerance', `with no ${TOPIC}, bad records are counted and dropped.`)
  if (!tolerant || !topic) return tolerant ? 'skip' : 'fail'
  return deadLetter(topic, {
    headers: (failure) => (withContext ? contextHeaders(failure, reword(failure.message), name, className) : []),
  })
}
