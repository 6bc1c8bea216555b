// `--watch` and `--workers` start the same command again as a child process, with a role.
import { type ChildProcess, fork } from 'node:child_process'

/** No setting of the user's. */
const VARIABLE = '__MILLRACE_ROLE'

export type Role = { readonly kind: 'watched' } | { readonly kind: 'worker'; readonly number: number }

export type Message =
  /** From a watched child: the files that it has loaded. */
  | { readonly type: 'loaded'; readonly files: readonly string[] }
  /** From a worker: where its admin routes are. */
  | { readonly type: 'listening'; readonly url: string; readonly token: string }
  | { readonly type: 'started' }
  | { readonly type: 'failed'; readonly text: string }
  /** To a worker: try again to load this file. */
  | { readonly type: 'load'; readonly file: string }

export interface Child {
  readonly process: ChildProcess
  /** Gives undefined for an exit with code 0, and otherwise how it ended. */
  readonly ended: Promise<string | undefined>
  /** Asks for a graceful stop by closing the channel, which a parent's death does too. */
  stop(): Promise<string | undefined>
}

export function startChild(role: Role, hear: (message: Message) => void): Child {
  const child = fork(process.argv[1]!, process.argv.slice(2), {
    env: { ...process.env, [VARIABLE]: JSON.stringify(role) },
  })
  child.on('message', hear)
  const ended = new Promise<string | undefined>((resolve) => {
    child.on('error', (error) => child.pid === undefined && resolve(`could not start (${error.message})`))
    child.on('exit', (code, signal) => resolve(code === 0 ? undefined : `ended with ${signal ?? `code ${code}`}`))
  })
  return {
    process: child,
    ended,
    stop() {
      if (child.connected) child.disconnect()
      return ended
    },
  }
}

/** This process's role. Programs that the user's code starts do not inherit it. */
export function takeRole(): Role | undefined {
  const given = process.env[VARIABLE]
  delete process.env[VARIABLE]
  return given && process.send ? JSON.parse(given) : undefined
}

export const tellParent = (message: Message): Promise<unknown> => new Promise((sent) => process.send!(message, sent))
