import { mkdirSync, readFileSync, readlinkSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import type { Clock } from '@millrace/core'
import type { MemberRow } from './tables.ts'

/** Whether group members are alive. Each keeps a file's time fresh, which costs no sync and wakes nobody. */
export class Heartbeats {
  readonly self = { pid: process.pid, pidSpace: pidSpace() }
  private readonly folder: string

  constructor(
    logFolder: string,
    private readonly clock: Clock,
  ) {
    this.folder = join(logFolder, 'members')
  }

  beat(token: string): void {
    const path = join(this.folder, token)
    const now = this.clock.now() / 1000
    try {
      utimesSync(path, now, now)
    } catch {
      mkdirSync(this.folder, { recursive: true })
      writeFileSync(path, '')
      utimesSync(path, now, now)
    }
  }

  forget(token: string): void {
    rmSync(join(this.folder, token), { force: true })
  }

  /** A process that is known to be gone needs no session to run out. */
  isAlive({ token, sessionTimeoutMs, pid, pidSpace }: MemberRow): boolean {
    const last = statSync(join(this.folder, token), { throwIfNoEntry: false })?.mtimeMs
    if (last === undefined || Math.abs(this.clock.now() - last) > sessionTimeoutMs) return false
    return pidSpace !== this.self.pidSpace || processExists(pid)
  }
}

export function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH'
  }
}

/** Containers that share a folder do not share process ids. */
function pidSpace(): string {
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()} ${readlinkSync('/proc/self/ns/pid')}`
  } catch {
    return hostname()
  }
}
