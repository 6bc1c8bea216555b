// The app's lock, and the fencing that is done under it. Failover, deployments and resets all use these.
import { names, partitionFor, type Writer } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { MANIFEST_KEY } from './manifest.ts'
import type { CheckpointStore } from './store.ts'

/** Only the last to claim the lock can commit under it. It guards the manifest, and who owns each task. */
export const claimLock = ({ log, plan }: Env): Promise<Writer> => log.claim(names.transaction(plan, MANIFEST_KEY))

/** The pause after losing the lock. It differs from process to process, so that two rivals do not meet again. */
export const pauseFor =
  ({ token }: Env) =>
  (failures: number): number =>
    Math.ceil((Math.min(20 * 2 ** failures, 2000) * (1 + partitionFor(token(), 100))) / 100)

/**
 * Fences each session that `owners` names, and reads the checkpoints until that names no more. An open transaction hides
 * what follows it, but the checkpoint that names its session lies before it. So the owners are fenced as they come to light.
 */
export async function fence(
  { log, plan }: Env,
  checkpoints: CheckpointStore,
  owners: () => readonly string[],
): Promise<void> {
  const fenced = new Set<string>()
  async function fenceNew(): Promise<void> {
    const fresh = [...new Set(owners())].filter((owner) => !fenced.has(owner))
    await Promise.all(fresh.map((owner) => log.claim(names.transaction(plan, owner))))
    for (const owner of fresh) fenced.add(owner)
  }
  let before: number
  do {
    before = fenced.size
    await checkpoints.readToEnd(fenceNew)
    await fenceNew()
  } while (fenced.size > before)
}

/** Fences every task, so that no checkpoint can change while the lock is held. */
export const fenceAll = (env: Env, checkpoints: CheckpointStore, also: readonly string[] = []): Promise<void> =>
  fence(env, checkpoints, () => [...also, ...checkpoints.tasks().flatMap(([, { owner }]) => owner ?? [])])
