import { onTestFinished } from 'vitest'
import { spawnMillrace } from '../../../test/support/cli.ts'

/** Starts `millrace run` on a free port, and waits until it is ready. */
export async function serving(cwd: string, args: string[], token?: string) {
  const running = await spawnMillrace(['run', ...args, '--port', '0'], { cwd, env: { MILLRACE_ADMIN_TOKEN: token } })
  onTestFinished(() => running.stop().then(() => {}))
  const [url] = await running.until(() => /http:\/\/127\.0\.0\.1:\d+/.exec(running.stderr()))
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {}
  const call = (method: string, path: string) => fetch(url + path, { method, headers })
  const get = async (path: string) => JSON.parse(await (await call('GET', path)).text())
  await running.until(async () => (await call('GET', '/ready')).ok)
  return {
    running,
    url,
    call,
    get,
    until: running.until,
    states: async () =>
      Object.values<{ status: { connector: { state: string } } }>(await get('/connectors?expand=status')).map(
        ({ status }) => status.connector.state,
      ),
  }
}
