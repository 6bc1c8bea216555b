// The page's requests, and the token that goes with them.

const KEY = 'millrace.token'
/** Every request ends after this, because a browser has only six connections to one server. */
const TIMEOUT = 15_000

/** A browser refuses to send a header with other characters, and no token has any. */
export const isToken = (text) => /^[!-~]+$/.test(text)

export const keepToken = (token) => sessionStorage.setItem(KEY, token)

export async function request(path, { method, query = {}, signal } = {}) {
  const token = sessionStorage.getItem(KEY) ?? ''
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined)).toString()
  const response = await fetch(given ? `${path}?${given}` : path, {
    method,
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT), ...(signal ? [signal] : [])]),
    headers: isToken(token) ? { authorization: `Bearer ${token}` } : {},
  })
  const body = await response.json()
  if (!response.ok) throw Object.assign(new Error(body.error.message), { status: response.status })
  return body
}
