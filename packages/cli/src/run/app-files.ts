// Which files `millrace run` runs. A folder stands for the connector configs in it.
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { type Logger, MillraceError } from '@millrace/core'

export const CONFIG_NAME = /^[^.].*\.(?:json|properties)$/i
const CONNECTOR_KEYS = ['connector.class', 'topics', 'topics.regex', 'topic.prefix']

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true

/** A file that does not parse counts as a config, so that its fault is reported. */
async function isConnectorConfig(file: string): Promise<boolean> {
  const { readConnectorConfig } = await import('@millrace/connect')
  return readConnectorConfig(file).then(
    (keys) => CONNECTOR_KEYS.some((key) => key in keys),
    () => true,
  )
}

/** The name in a config that may not load, by which scripts know the connector. */
export async function writtenName(file: string): Promise<string | undefined> {
  const { readConnectorConfig } = await import('@millrace/connect')
  return (await readConnectorConfig(file).catch(() => undefined))?.name?.trim() || undefined
}

async function configsIn(folder: string, logger: Logger): Promise<string[]> {
  const configs: string[] = []
  for (const name of readdirSync(folder).sort()) {
    const file = join(folder, name)
    if (!CONFIG_NAME.test(name) || isFolder(file)) continue
    if (await isConnectorConfig(file)) configs.push(file)
    else logger.info({ file }, `${file} has no connector.class, so it is not run`)
  }
  if (configs.length > 0) return configs
  throw new MillraceError(
    'MR_LOAD',
    `the folder ${folder} has no Kafka Connect config (.json, .properties). To run a topology, name its file.`,
  )
}

export async function appFiles(paths: readonly string[], logger: Logger): Promise<string[]> {
  const files: string[] = []
  for (const path of paths) {
    if (!statSync(path, { throwIfNoEntry: false })) throw new MillraceError('MR_LOAD', `there is no file ${path}.`)
    files.push(...(isFolder(path) ? await configsIn(path, logger) : [path]))
  }
  return files
}
