// The files that a registry takes as known, so that a schema imports them without a reference.
import { readFileSync } from 'node:fs'
import { shippedFile } from './library.ts'

/** Fields are numbered from 1, in this order. */
const message = (name: string, fields: string, inside = '') =>
  `message ${name} { ${fields
    .split(', ')
    .map((field, at) => field && `${field} = ${at + 1};`)
    .join(' ')} ${inside} }`

const choices = (name: string, values: string) =>
  `enum ${name} { ${values
    .split(' ')
    .map((value, at) => `${value} = ${at};`)
    .join(' ')} }`

const importing = (...names: string[]) => names.map((name) => `import "google/protobuf/${name}.proto";`).join(' ')

export const WRAPPERS = {
  DoubleValue: 'double',
  FloatValue: 'float',
  Int64Value: 'int64',
  UInt64Value: 'uint64',
  Int32Value: 'int32',
  UInt32Value: 'uint32',
  BoolValue: 'bool',
  StringValue: 'string',
  BytesValue: 'bytes',
} as const

/** By path, which also gives the package. */
const DEFINITIONS: Record<string, readonly string[]> = {
  'google/protobuf/any': [message('Any', 'string type_url, bytes value')],
  'google/protobuf/duration': [message('Duration', 'int64 seconds, int32 nanos')],
  'google/protobuf/empty': [message('Empty', '')],
  'google/protobuf/field_mask': [message('FieldMask', 'repeated string paths')],
  'google/protobuf/struct': [
    message('Struct', 'map<string,Value> fields'),
    `message Value { oneof kind { NullValue null_value = 1; double number_value = 2; string string_value = 3;
      bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6; } }`,
    choices('NullValue', 'NULL_VALUE'),
    message('ListValue', 'repeated Value values'),
  ],
  'google/protobuf/timestamp': [message('Timestamp', 'int64 seconds, int32 nanos')],
  'google/protobuf/wrappers': Object.entries(WRAPPERS).map(([name, type]) => message(name, `${type} value`)),
  'google/type/calendar_period': [
    choices('CalendarPeriod', 'CALENDAR_PERIOD_UNSPECIFIED DAY WEEK FORTNIGHT MONTH QUARTER HALF YEAR'),
  ],
  'google/type/color': [
    importing('wrappers'),
    message('Color', 'float red, float green, float blue, google.protobuf.FloatValue alpha'),
  ],
  'google/type/date': [message('Date', 'int32 year, int32 month, int32 day')],
  'google/type/datetime': [
    importing('duration'),
    message(
      'DateTime',
      'int32 year, int32 month, int32 day, int32 hours, int32 minutes, int32 seconds, int32 nanos',
      'oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; }',
    ),
    message('TimeZone', 'string id, string version'),
  ],
  'google/type/dayofweek': [
    choices('DayOfWeek', 'DAY_OF_WEEK_UNSPECIFIED MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY'),
  ],
  'google/type/decimal': [message('Decimal', 'string value')],
  'google/type/expr': [message('Expr', 'string expression, string title, string description, string location')],
  'google/type/fraction': [message('Fraction', 'int64 numerator, int64 denominator')],
  'google/type/interval': [
    importing('timestamp'),
    message('Interval', 'google.protobuf.Timestamp start_time, google.protobuf.Timestamp end_time'),
  ],
  'google/type/latlng': [message('LatLng', 'double latitude, double longitude')],
  'google/type/money': [message('Money', 'string currency_code, int64 units, int32 nanos')],
  'google/type/month': [
    choices(
      'Month',
      'MONTH_UNSPECIFIED JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER',
    ),
  ],
  'google/type/phone_number': [
    `message PhoneNumber { ${message('ShortCode', 'string region_code, string number')}
      oneof kind { string e164_number = 1; ShortCode short_code = 2; } string extension = 3; }`,
  ],
  'google/type/postal_address': [
    message(
      'PostalAddress',
      'int32 revision, string region_code, string language_code, string postal_code, string sorting_code, ' +
        'string administrative_area, string locality, string sublocality, repeated string address_lines, ' +
        'repeated string recipients, string organization',
    ),
  ],
  'google/type/quaternion': [message('Quaternion', 'double x, double y, double z, double w')],
  'google/type/timeofday': [message('TimeOfDay', 'int32 hours, int32 minutes, int32 seconds, int32 nanos')],
  'confluent/type/decimal': [message('Decimal', 'bytes value, uint32 precision, int32 scale')],
}

/** The text of such a file. `confluent/meta.proto` has none here, since it defines only options. */
export function knownFile(name: string): string | undefined {
  if (/^google\/protobuf\/(api|descriptor|source_context|type)\.proto$/.test(name)) {
    return readFileSync(shippedFile(name), 'utf8')
  }
  // Confluent's Python client once had the decimal under this path.
  if (name === 'confluent/types/decimal.proto') return 'syntax = "proto3"; import "confluent/type/decimal.proto";'
  const path = name.replace(/\.proto$/, '')
  if (!Object.hasOwn(DEFINITIONS, path)) return undefined
  return `syntax = "proto3"; package ${path.split('/').slice(0, -1).join('.')}; ${DEFINITIONS[path]!.join(' ')}`
}
