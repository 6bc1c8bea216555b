import { createRequire } from 'node:module'
import { badOption, checkChoice, type Logger, silentLogger } from '@millrace/core'
import type { DestinationStream } from 'pino'

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const
export type LogLevel = (typeof LOG_LEVELS)[number]

type Output = Pick<NodeJS.WriteStream, 'write' | 'isTTY' | 'hasColors'>

// pino loads when it is first needed, so a program with a logger of its own does not wait for it.
const require = createRequire(import.meta.url)
const OWN_FIELDS = ['level', 'time', 'msg']
const METHODS = ['debug', 'info', 'warn', 'error'] as const

/** Text from records must not be able to move the cursor or retitle the terminal. */
export const printable = (text: string): string =>
  text.replace(/[^\P{Cc}\n\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`)

/** Not pino's own form of an error, which has every property: a driver's errors hold rows and connection settings. */
function loggable(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value)
  if (!(value instanceof Error)) return value
  return {
    type: value.name,
    code: 'code' in value ? value.code : undefined,
    message: value.message,
    stack: value.stack,
  }
}

/** Writes an entry of pino's as one readable line. A progress line may be showing, and is drawn again below it. */
function onTerminal(terminal: Output): DestinationStream {
  const { prettyFactory }: typeof import('pino-pretty') = require('pino-pretty')
  const ignore = 'err.stack,error.stack'
  const options = { singleLine: true, translateTime: 'SYS:HH:MM:ss', errorLikeObjectKeys: [], ignore }
  const pretty = prettyFactory({ ...options, colorize: terminal.hasColors() })
  // JSON escapes only the lower control characters, and pino-pretty lets the others through in fields.
  return { write: (entry) => void terminal.write(`\r\x1b[K${pretty(entry.replace(/[\x7f-\x9f]/g, ''))}`) }
}

/** Logs to `out`: readable lines on a terminal, and otherwise one JSON object for each entry. */
export function builtInLogger(level: LogLevel, out: Output): Logger {
  const pino: typeof import('pino') = require('pino')
  const log = (fields: object) =>
    Object.fromEntries(
      Object.entries(fields).flatMap(([name, value]) => (OWN_FIELDS.includes(name) ? [] : [[name, loggable(value)]])),
    )
  const formatters = { level: (level: string) => ({ level }), log }
  const options = {
    level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters,
    serializers: { err: loggable },
  }
  return pino(options, out.isTTY ? onTerminal(out) : out)
}

function atLeast(least: LogLevel, logger: Logger): Logger {
  const method = (level: keyof Logger) =>
    LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(least) ? logger[level].bind(logger) : silentLogger[level]
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') }
}

export interface LoggerOptions {
  /** Takes the place of the built-in logger. A pino or bunyan logger fits as it is. */
  readonly logger?: Logger | undefined
  /** The least level that is logged. By default `MILLRACE_LOG_LEVEL`, or `'info'`. */
  readonly logLevel?: LogLevel | undefined
}

/** The user's logger, or one on standard error: readable on a terminal, and JSON Lines otherwise. */
export function openLogger({ logger, logLevel }: LoggerOptions): Logger {
  if (logLevel !== undefined) checkChoice('logLevel', logLevel, LOG_LEVELS)
  if (logger !== undefined) {
    if (METHODS.some((method) => typeof logger?.[method] !== 'function')) {
      throw badOption('logger', 'an object with debug, info, warn and error methods', logger)
    }
    return logLevel ? atLeast(logLevel, logger) : logger
  }
  const level = logLevel ?? checkChoice('MILLRACE_LOG_LEVEL', process.env.MILLRACE_LOG_LEVEL || 'info', LOG_LEVELS)
  return level === 'silent' ? silentLogger : builtInLogger(level, process.stderr)
}
