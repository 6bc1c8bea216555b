import { readdirSync, readFileSync } from 'node:fs'

/** Linux reports CPU time to programs in hundredths of a second, whatever its own tick. */
const TICKS = 100

/** The fields of a process's `stat`, from its state on. */
function statusOf(pid: number): string[] {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ')
}

/** The processes that this one has started, and that still run. */
export function childrenOf(parent: number): number[] {
  const pids = readdirSync('/proc').map(Number)
  return pids.filter((pid) => {
    try {
      return pid > 0 && Number(statusOf(pid)[1]) === parent
    } catch {
      return false
    }
  })
}

/** User and system time of all threads, those that have ended too, and of children that have ended, in seconds. It throws once the process is gone. */
export function cpuSeconds(pid: number): number {
  return (
    statusOf(pid)
      .slice(11, 15)
      .reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS
  )
}

/** The greatest resident size so far, in MiB. */
export const peakMemory = (pid: number): number =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024
