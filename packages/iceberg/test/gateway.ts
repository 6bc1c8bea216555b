import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/**
 * A server on loopback in front of a catalog. `handle(request, forward)` gives each answer as `{ status, body }`, or
 * undefined to drop the connection.
 */
export async function gateway(catalog: string | undefined, handle) {
  const server = createServer(async (incoming, response) => {
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: await text(incoming),
    }
    async function forward(path = request.url) {
      const { method, body } = request
      const headers = { 'content-type': 'application/json' }
      const answer = await fetch(catalog + path, { method, headers, body: body || undefined })
      return { status: answer.status, body: await answer.text() }
    }
    const answer = await handle(request, forward)
    if (!answer) return response.destroy()
    response.writeHead(answer.status).end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

export const refused = (status: number, message: string) => ({ status, body: { error: { message, code: status } } })
