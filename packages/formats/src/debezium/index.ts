export { printJsonColumn } from '../columns/json-text.ts'
export {
  type ChangeEvent,
  isChangeEvent,
  mayLackValues,
  readChange,
  type TypedByDebezium,
  typedByDebezium,
} from './change-event.ts'
export { type DebeziumOptions, type DebeziumSerde, debezium, type RowsSerde } from './debezium.ts'
export { type EventType, eventTypeOf, unwrapped } from './event-type.ts'
export type { FieldSchema } from './field-schema.ts'
export { type Interval, isInterval } from './interval.ts'
export { type IsUnavailable, placeholderTest } from './placeholder.ts'
export { isOlder, type SourcePosition, sourcePositionOf } from './position.ts'
export { LARGE_TEXT, SourceField } from './row-type.ts'
