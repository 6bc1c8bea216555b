// `millrace run --watch`. Node cannot unload a module, so the apps run in a child process that each edit replaces.
import { existsSync, type FSWatcher, realpathSync, watch } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import type { Logger } from '@millrace/core'
import { CONFIG_NAME, isFolder } from './app-files.ts'
import { startChild } from './children.ts'

/** An editor's save, or a checkout, is several events. */
const SETTLE_MS = 100
const SOURCE_NAME = /^[^.].*\.[cm]?[jt]sx?$|^(?:package|tsconfig)\.json$/

/** Watches folders and not files, because many editors save by putting a new file in the old one's place. */
class Edits {
  /** After a failure the cause may be a file that does not exist yet, so any source beside a known file counts. */
  anySource = false
  private readonly files = new Set<string>()
  private readonly configFolders: readonly string[]
  private watchers: FSWatcher[] = []
  private edited: (file: string) => void = () => {}

  constructor(paths: readonly string[]) {
    this.configFolders = paths.filter(isFolder).map((folder) => resolve(folder))
    const files = paths.filter((path) => !isFolder(path)).map((file) => resolve(file))
    this.add([...files, ...files.filter(existsSync).map((file) => realpathSync(file))])
  }

  add(files: readonly string[]): void {
    for (const file of files) this.files.add(file)
    const folders = new Set([...this.configFolders, ...[...this.files].map(dirname)])
    const earlier = this.watchers
    this.watchers = [...folders].filter(isFolder).map((folder) =>
      watch(folder, (_, name) => {
        if (name && this.counts(folder, name)) this.edited(join(folder, name))
      }).on('error', () => {}),
    )
    for (const watcher of earlier) watcher.close()
  }

  next(): Promise<string> {
    return new Promise((resolve) => {
      this.edited = resolve
    })
  }

  private counts(folder: string, name: string): boolean {
    if (this.files.has(join(folder, name)) || (this.anySource && SOURCE_NAME.test(name))) return true
    return this.configFolders.includes(folder) && CONFIG_NAME.test(name)
  }
}

/** Runs the command in a child, again after each edit of `paths` or of what they import, until `stopped`. */
export async function runWatched(paths: readonly string[], logger: Logger, stopped: Promise<unknown>): Promise<void> {
  const edits = new Edits(paths)
  let stopping = false
  const stop = stopped.then(() => {
    stopping = true
  })
  while (!stopping) {
    let atWork = true
    edits.anySource = false
    const edit = edits.next()
    const child = startChild({ kind: 'watched' }, (message) => message.type === 'loaded' && edits.add(message.files))
    void child.ended.then((how) => {
      if (!atWork || stopping) return
      edits.anySource = how !== undefined
      logger.info({}, `The run has ${how ? 'failed' : 'finished'}. It starts again after the next edit`)
    })
    const file = await Promise.race([edit, stop])
    atWork = false
    if (file) logger.info({}, `Restarting, because ${relative('.', file)} has changed`)
    const [how] = await Promise.all([child.stop(), file && delay(SETTLE_MS)])
    if (stopping && how) process.exitCode = 1
  }
}
