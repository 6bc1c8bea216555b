// The list of a process's apps. It keeps the token where each app's own page looks for it.
const TOKEN = 'millrace.token'
const form = document.querySelector('form')
const list = document.querySelector('ul')
const notice = document.querySelector('#notice')

const given = new URLSearchParams(location.hash.slice(1)).get('token')
if (given) {
  if (/^[!-~]+$/.test(given)) sessionStorage.setItem(TOKEN, given)
  history.replaceState(null, '', location.pathname)
}

const element = (tag, properties) => Object.assign(document.createElement(tag), properties)

function itemOf({ name, file, state, path, error }) {
  const item = element('li')
  item.append(
    path ? element('a', { textContent: name, href: `.${path}` }) : element('b', { textContent: name }),
    element('span', { textContent: state, className: state }),
    element('small', { textContent: file }),
  )
  if (error) item.append(element('pre', { textContent: error }))
  return item
}

let shown = ''

async function refresh() {
  const token = sessionStorage.getItem(TOKEN)
  const headers = /^[!-~]+$/.test(token ?? '') ? { authorization: `Bearer ${token}` } : {}
  let apps = []
  try {
    const response = await fetch('apps', { headers, signal: AbortSignal.timeout(10_000) })
    const body = await response.json()
    form.hidden = response.status !== 401
    if (response.ok) apps = body
    if (!form.hidden) notice.textContent = token ? 'That token is wrong.' : ''
    else notice.textContent = response.ok ? '' : body.error.message
  } catch {
    notice.textContent = 'The process does not answer.'
  }
  // Drawing the same list again would take the focus and the selection away.
  if (JSON.stringify(apps) !== shown) list.replaceChildren(...apps.map(itemOf))
  shown = JSON.stringify(apps)
}

form.addEventListener('submit', (event) => {
  event.preventDefault()
  sessionStorage.setItem(TOKEN, form.querySelector('input').value)
  refresh()
})
refresh()
setInterval(refresh, 2000)
