import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { badOption, checkKeys, type Plan, reasonOf, retry, systemClock } from '@millrace/core'
import { diskScratch, type Host, lmdbStorage } from '@millrace/runtime'
import { claimInstance } from './instance.ts'
import { openLogger } from './logger.ts'
import { connect, dataDirOf, kafkaOf } from './open-log.ts'
import { RUN_OPTIONS, type RunOptions, settingsOf } from './run-options.ts'

export interface MachineHost extends Host {
  /** This process's private folder. */
  readonly folder: string
}

/** Opens the log, the data folder and the logger for an app. `close` releases them, and may be called twice. */
export async function openHost(plan: Plan, options: RunOptions): Promise<MachineHost> {
  checkKeys('run', options, RUN_OPTIONS)
  const { address = `${hostname()} (process ${process.pid})` } = options
  if (typeof address !== 'string') throw badOption('run: address', 'text', address)

  const logger = openLogger(options)
  const dataDir = dataDirOf(options)
  const kafka = await kafkaOf(options, logger, plan)
  // Records leave with a commit, so `linger.ms` is the commit interval.
  const settings = settingsOf({ ...options, commitInterval: options.commitInterval ?? kafka?.lingerMs })
  const deadline = systemClock.now() + settings.startTimeout
  const log = await retry(() => connect(kafka, dataDir, logger), {
    clock: systemClock,
    limit: settings.startTimeout,
    retrying: (error, delayMs) => logger.warn({}, `Trying again in ${delayMs} ms: ${reasonOf(error)}`),
  })
  const instance = await claimInstance(dataDir, plan.name).catch(async (error) => {
    await log.close()
    throw error
  })
  const storage = lmdbStorage(join(instance.folder, 'state'))

  async function close(): Promise<void> {
    try {
      await log.close()
    } finally {
      await instance.release()
    }
  }
  let closing: Promise<void> | undefined
  return {
    log,
    storage,
    logger,
    settings: { ...settings, startTimeout: Math.max(0, deadline - systemClock.now()) },
    address,
    clock: systemClock,
    scratch: diskScratch(join(instance.folder, 'scratch')),
    instanceId: instance.id,
    folder: instance.folder,
    token: randomUUID,
    close() {
      closing ??= close()
      return closing
    },
  }
}
