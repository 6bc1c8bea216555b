// Which files an app is made of, for `--watch`. jiti, `require` and `import` each load some of them.
import { createRequire, register } from 'node:module'
import { fileURLToPath } from 'node:url'
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads'

const REPORT_IMPORTS = `
  let port
  export const initialize = (given) => { port = given }
  export function load(url, context, next) { port.postMessage(url); return next(url, context) }`

const OWN_FOLDER = fileURLToPath(new URL('.', import.meta.url))

/** Begins to take note. `add` is for a file that jiti reads, and `files` gives all but those of installed packages. */
export function trackLoadedFiles(): { add(file: string): void; files(): string[] } {
  const seen = new Set<string>()
  const { port1, port2 } = new MessageChannel()
  register(`data:text/javascript,${encodeURIComponent(REPORT_IMPORTS)}`, { data: port2, transferList: [port2] })
  return {
    add: (file) => seen.add(file),
    files() {
      for (let next = receiveMessageOnPort(port1); next; next = receiveMessageOnPort(port1)) {
        if (next.message.startsWith('file:')) seen.add(fileURLToPath(next.message))
      }
      const all = new Set([...seen, ...Object.keys(createRequire(import.meta.url).cache)])
      return [...all].filter((file) => !/[\\/]node_modules[\\/]/.test(file) && !file.startsWith(OWN_FOLDER))
    },
  }
}
