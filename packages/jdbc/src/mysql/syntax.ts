import type { Parameter } from '../database/dialect.ts'

export const quote = (name: string): string => `\`${name.replaceAll('`', '``')}\``

/** Text as its bytes, which no collation compares loosely. */
export const exactly = (sql: string): string => `CAST(CONVERT(${sql} USING utf8mb4) AS BINARY)`

/**
 * A value as SQL. The driver's own formatting would also replace a question mark inside a column's name. This is
 * safe because each connection sets utf8mb4 and a sql_mode without NO_BACKSLASH_ESCAPES.
 */
export function literal(value: Parameter): string {
  if (typeof value === 'string') return `'${value.replace(/['\\]/g, '$&$&').replaceAll('\0', '\\0')}'`
  // Without an exponent the digits are a DECIMAL, which has fewer of them.
  if (typeof value === 'number') return Number.isSafeInteger(value) ? `${value}` : value.toExponential()
  if (value === null) return 'NULL'
  return Buffer.isBuffer(value) ? `X'${value.toString('hex')}'` : String(value)
}
