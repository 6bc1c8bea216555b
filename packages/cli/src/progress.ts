import { lagOf, type Status } from '@millrace/runtime'
import { count, span, sum } from './text.ts'

const BAR = 24
const CLEAR = '\r\x1b[K'
/** Less than this is the ordinary lag of a live pipeline. */
const BACKLOG = 1000

interface Work {
  readonly title: string
  readonly left: number
  readonly done: number
}

function workOf({ tasks }: Status): Work {
  const stores = tasks.flatMap((task) => task.stores)
  const left = sum(stores, (store) => store.restoreRemaining)
  if (left > 0) return { title: 'Restoring state', left, done: -left }
  const inputs = tasks.flatMap((task) => (task.phase === 'running' ? task.inputs : []))
  return { title: 'Catching up', left: sum(inputs, lagOf), done: sum(inputs, (input) => input.position) }
}

/** Turns successive statuses into a progress line, which is empty when there is no backlog and nothing to restore. */
function progressLines(): (status: Status) => string {
  let begun: { title: string; shape: string; at: number; done: number } | undefined
  return (status) => {
    const work = workOf(status)
    if (work.left < BACKLOG) {
      begun = undefined
      return ''
    }
    // A task that arrives brings its position with it, and that is no progress.
    const shape = status.tasks.map(({ id, phase }) => id + phase).join()
    if (begun?.title !== work.title || begun.shape !== shape) begun = { ...work, shape, at: status.now }
    const done = Math.max(0, work.done - begun.done)
    const share = done / (done + work.left)
    const rate = done / Math.max(1, status.now - begun.at)
    const bar = '█'.repeat(Math.floor(share * BAR)).padEnd(BAR, '░')
    const pace = done > 0 ? `, ${count(rate * 1000)}/s, ${span(work.left / rate)} to go` : ''
    return `${work.title} ${bar} ${Math.floor(share * 100)}%  ${count(work.left)} left${pace}`
  }
}

/** Keeps a progress line on the terminal. The result removes it. */
export function showProgress(status: () => Status, terminal: NodeJS.WriteStream): () => void {
  const lineOf = progressLines()
  let shown = ''
  const draw = (line: string) => {
    if (line || shown) terminal.write(CLEAR + line.slice(0, (terminal.columns || 80) - 1))
    shown = line
  }
  const timer = setInterval(() => draw(lineOf(status())), 250).unref()
  return () => {
    clearInterval(timer)
    draw('')
  }
}
