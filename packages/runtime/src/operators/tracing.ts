import type { AnyRecord } from '@millrace/core'

/** Makes a call in the trace that a record's headers name. */
export type InTrace = <T>(record: AnyRecord, call: () => T) => T

const isTraced = ({ headers }: AnyRecord) => headers.some(([name]) => name === 'traceparent')

/** Undefined if no record has a trace context. OpenTelemetry's API does nothing until the app registers an SDK with it. */
export function tracingOf(records: readonly AnyRecord[]): Promise<InTrace> | undefined {
  if (!records.some(isTraced)) return undefined
  return import('@opentelemetry/api').then(
    ({ context, propagation, ROOT_CONTEXT }): InTrace =>
      (record, call) => {
        const carrier = Object.fromEntries(record.headers.map(([name, bytes]) => [name, bytes?.toString()]))
        return context.with(propagation.extract(ROOT_CONTEXT, carrier), call)
      },
  )
}
