import { LOG_LEVELS, type LogLevel, type LogOptions } from '@millrace/host'
import { type Command, InvalidArgumentError, Option } from 'commander'

export interface LogFlags {
  readonly brokers?: string
  readonly dataDir?: string
  readonly config?: string
  readonly logLevel?: LogLevel
}

export const wholeNumber =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`
    throw new InvalidArgumentError(`It must be a whole number ${range}.`)
  }

/** Digits alone are milliseconds, as a number is in code. */
export const duration = (text: string): string | number => (/^\d{1,15}$/.test(text) ? Number(text) : text)

export const dataDirFlag = (): Option =>
  new Option('--data-dir <folder>', 'local state and the embedded log (default: MILLRACE_DATA_DIR, or .millrace)')

/** The flags that say which log to use. */
export function addLogFlags(command: Command): void {
  command
    .option('--brokers <host:port,...>', 'Kafka (default: MILLRACE_BROKERS, or else the embedded log)')
    .addOption(new Option('--config <file>', 'Kafka client properties: TLS, SASL, ...').env('MILLRACE_CONFIG'))
    .addOption(dataDirFlag())
    .addOption(new Option('--log-level <level>', 'the least level that is logged').choices(LOG_LEVELS))
}

export async function logOptionsOf({ brokers, dataDir, config, logLevel }: LogFlags): Promise<LogOptions> {
  return {
    dataDir,
    ...(brokers !== undefined && { brokers }),
    ...(logLevel && { logLevel }),
    ...(config && { properties: (await import('@millrace/connect')).readProperties(config) }),
  }
}
