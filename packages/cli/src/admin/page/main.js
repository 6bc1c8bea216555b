import { byId, h, patch } from './dom.js'
import { figureCards } from './figures.js'
import { drawGraph } from './graph.js'
import { causeOf, pill } from './health.js'
import { eventTimeItems, letterItems, memberTable, problemItems, stageTable, writtenItems } from './lists.js'
import { moment } from './numbers.js'
import { openLetters, openSample } from './records.js'
import { isToken, keepToken, request } from './server.js'
import { sinkCards } from './sinks.js'

const OUTCOMES = {
  flush: (sink = 'every sink', notes) =>
    notes.length > 0
      ? `Flushed. Every finished result is visible in ${sink}, but a flush does not close event-time windows.`
      : `Flushed. All input so far is visible in ${sink}.`,
  pause: (sink) => `Paused ${sink}. That holds in every process, and after a restart.`,
  resume: (sink) => `Resumed ${sink}.`,
}

/** The last view that came, and why no newer one has. */
let view
let failure
/** The actions that are under way. Each is asked for once at a time. */
const pending = new Set()

const may = (action) => !failure && view?.phase === 'running' && !pending.has(action)

function fill(id, children) {
  patch(byId(id), children)
  const panel = byId(id).closest('.optional')
  if (panel) panel.hidden = children.length === 0
}

function render() {
  const isLocked = failure?.status === 401
  // What a pipeline said as it ended stays true after its server has gone.
  const isLost = failure && !isLocked && view?.phase !== 'failed' && view?.phase !== 'stopped'
  const state = isLost ? 'no answer' : view?.health.state
  const isShown = view && !isLocked
  byId('sign-in').hidden = !isLocked
  document.querySelector('main').hidden = !isShown
  document.querySelector('header button').disabled = !may('flush')
  document.body.className = isLost ? 'lost' : state === 'healthy' ? 'running' : ''
  const lost = () => {
    const reason = failure.status ? failure.message : 'The pipeline does not answer. Trying again…'
    return h('p.cause.bad', h('b', reason), view && ` What follows is from ${moment(view.now)}.`)
  }
  const notices = isShown
    ? [causeOf(view.health, view.now), ...view.notices.map((text) => h('p.cause.warn', text))]
    : []
  fill('notices', isLost ? [lost()] : notices.filter(Boolean))
  if (!isShown) return

  const { app, log, members } = view
  document.title = `${state === 'healthy' ? '' : `(${state}) `}${app} · millrace`
  const processes = members.length === 1 ? '1 process' : `${members.length} processes`
  fill('identity', [h('div.row', h('h1', app), pill(state)), h('small', `${processes} on ${log}`)])
  fill('figures', figureCards(view))
  fill('sinks', sinkCards(view, may))
  fill('event-time', eventTimeItems(view))
  fill('letters', letterItems(view))
  fill('problems', problemItems(view))
  fill('written', writtenItems(view))
  fill('stages', [stageTable(view)])
  fill('members', [memberTable(view)])
  drawGraph(view)
}

/** With `next`, the server answers after a second, or as soon as the pipeline ends. */
async function load(next) {
  try {
    const fresh = await request('page/view.json', { query: { next } })
    if (failure || !(fresh.now < view?.now && view.now - fresh.now < 5000)) view = fresh
    failure = undefined
  } catch (error) {
    failure = error
  }
}

const refresh = () => load().then(render)

let toastTimer
function toast(tone, text, ms) {
  Object.assign(byId('toast'), { className: tone, textContent: text, hidden: false })
  clearTimeout(toastTimer)
  if (ms) toastTimer = setTimeout(() => Object.assign(byId('toast'), { hidden: true }), ms)
}

async function act(action, sink) {
  pending.add(action)
  render()
  toast('quiet', action === 'flush' ? 'Flushing…' : 'Telling every process…')
  try {
    const { notes } = await request(action, { method: 'POST', query: { sink } })
    toast(
      notes.length > 0 ? 'warn' : 'good',
      [OUTCOMES[action](sink, notes), ...notes].join('\n'),
      notes.length > 0 ? 20_000 : 5000,
    )
  } catch (error) {
    const { cause } = (view.sinks.find(({ name }) => name === sink) ?? view).health
    const slow = `The ${action} has not finished yet, and goes on. ${cause ?? ''}`
    toast(error.name === 'TimeoutError' ? 'warn' : 'bad', error.name === 'TimeoutError' ? slow : error.message, 15_000)
  }
  pending.delete(action)
  await refresh()
}

document.addEventListener('click', ({ target }) => {
  const { action, sink, step, letters } = target.closest('button')?.dataset ?? {}
  if (action && may(action)) act(action, sink)
  else if (step) openSample(view, step)
  else if (letters) openLetters(view, letters)
  else if (target === byId('toast')) target.hidden = true
})

byId('sign-in').addEventListener('submit', async (event) => {
  event.preventDefault()
  const token = byId('token').value.trim()
  if (!isToken(token))
    return toast('bad', 'A token has only ASCII characters and no spaces. Was a curly quote pasted with it?', 10_000)
  keepToken(token)
  await refresh()
  if (byId('sign-in').hidden) byId('toast').hidden = true
  else toast('bad', 'That token was refused.', 5000)
})

// A fragment reaches no server and no log, and it is taken out of the address bar at once.
const givenToken = new URLSearchParams(location.hash.slice(1)).get('token')
if (givenToken) {
  keepToken(givenToken)
  history.replaceState(null, '', location.pathname)
}

addEventListener('resize', () => view && drawGraph(view))

// The next request is on its way before the last answer is drawn, so that one is waiting when the pipeline ends.
for (let loading = load(); ; ) {
  await loading
  const rests = failure || document.hidden
  if (!rests) loading = load('')
  render()
  if (!rests) continue
  do await new Promise((resolve) => setTimeout(resolve, 1000))
  while (document.hidden)
  loading = load()
}
