import { MillraceError, show } from '@millrace/core'
import { decimalFromBytes } from '../avro/decimal-bytes.ts'
import { type Column, type ColumnType, MAX_NESTING, type Slot } from './column.ts'
import { decimalType } from './from-avro.ts'

/** A schema as Kafka Connect's JsonConverter writes it. */
interface ConnectSchema {
  type?: string
  optional?: boolean
  name?: string
  field?: string
  default?: unknown
  parameters?: Record<string, string>
  fields?: ConnectSchema[]
  items?: ConnectSchema
  keys?: ConnectSchema
  values?: ConnectSchema
}

const PLAIN = new Map<unknown, ColumnType>([
  ['boolean', { kind: 'boolean' }],
  ['int8', { kind: 'int32' }],
  ['int16', { kind: 'int32' }],
  ['int32', { kind: 'int32' }],
  ['int64', { kind: 'int64' }],
  ['float', { kind: 'float' }],
  ['float32', { kind: 'float' }],
  ['double', { kind: 'double' }],
  ['float64', { kind: 'double' }],
  ['bytes', { kind: 'bytes' }],
  ['string', { kind: 'text' }],
])

/** Connect's own names, and ours for the values that have been decoded from Debezium's types. */
const LOGICAL = new Map<unknown, ColumnType>([
  ['org.apache.kafka.connect.data.Date', { kind: 'date' }],
  ['org.apache.kafka.connect.data.Time', { kind: 'time', unit: 'ms' }],
  ['org.apache.kafka.connect.data.Timestamp', { kind: 'timestamp', unit: 'ms' }],
  ['millrace.MicroTime', { kind: 'time', unit: 'us' }],
  ['millrace.MicroTimestamp', { kind: 'timestamp', unit: 'us' }],
  ['millrace.LocalTimestamp', { kind: 'timestamp', unit: 'ms', local: true }],
  ['millrace.LocalMicroTimestamp', { kind: 'timestamp', unit: 'us', local: true }],
  ['millrace.Numeric', { kind: 'numeric' }],
  ['millrace.Uuid', { kind: 'uuid' }],
  ['millrace.Json', { kind: 'json' }],
])

/** The column type of a Connect schema. */
export function slotOfConnect(schema: unknown, depth = 0): Slot {
  const node = (schema ?? {}) as ConnectSchema
  return { type: typeOf(node, depth), nullable: node.optional === true }
}

function typeOf(node: ConnectSchema, depth: number): ColumnType {
  if (node.name === 'org.apache.kafka.connect.data.Decimal') {
    const scale = Number(node.parameters?.scale)
    const precision = Number(node.parameters?.['connect.decimal.precision'] ?? Math.max(38, scale))
    return scale < 0 ? { kind: 'numeric' } : decimalType(precision, scale)
  }
  const scalar = LOGICAL.get(node.name) ?? PLAIN.get(node.type)
  if (scalar) return scalar
  if (depth > MAX_NESTING) return { kind: 'json' }
  if (node.type === 'array') return { kind: 'list', element: slotOfConnect(node.items, depth + 1) }
  if (node.type === 'map') {
    return node.keys?.type === 'string'
      ? { kind: 'map', value: slotOfConnect(node.values, depth + 1) }
      : { kind: 'json' }
  }
  const names = Array.isArray(node.fields) ? node.fields.map((field) => field?.field) : [undefined]
  if (node.type !== 'struct' || names.some((name) => typeof name !== 'string') || new Set(names).size < names.length) {
    throw new MillraceError('MR_SCHEMA', `This is not a Connect schema: ${show(node)}.`)
  }
  return { kind: 'record', fields: node.fields!.map((field) => columnOf(field, depth + 1)) }
}

function columnOf(node: ConnectSchema, depth: number): Column {
  const column = { name: node.field!, ...slotOfConnect(node, depth) }
  const { type } = column
  let fallback = node.default
  if (typeof fallback === 'string' && node.type === 'bytes') {
    const bytes = Buffer.from(fallback, 'base64')
    fallback = type.kind === 'decimal' ? decimalFromBytes(bytes, type.scale) : bytes
  }
  return fallback === undefined || fallback === null ? column : { ...column, default: fallback }
}
