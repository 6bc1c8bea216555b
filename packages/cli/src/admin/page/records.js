// The dialog that shows a sample of a step's records, or the list of a topic's dead letters.
import { byId, h, patch } from './dom.js'
import { count, moment, place } from './numbers.js'
import { request } from './server.js'

let asking

async function show(title, waiting, ask) {
  asking?.abort()
  const own = new AbortController()
  asking = own
  byId('records-title').textContent = title
  patch(byId('records-list'), [h('li.empty', waiting)])
  if (!byId('records').open) byId('records').showModal()
  const items = await ask(own.signal).catch((error) => [h('li', h('p.cause.bad', error.message))])
  if (!own.signal.aborted) patch(byId('records-list'), items)
}

const sampled = ({ key, value, timestamp, origin, window }) =>
  h(
    'li',
    h(
      'small',
      [moment(timestamp), place(origin), window && `window ${moment(window.start)} to ${moment(window.end)}`]
        .filter(Boolean)
        .join(' · '),
    ),
    h('p.path', h('small', 'key '), key),
    h('p.path', value),
  )

function takeSample() {
  show('Sample', 'Waiting up to five seconds for records…', async (signal) => {
    const { records } = await request('sample', { query: { step: byId('step').value }, signal })
    return records.length > 0 ? records.map(sampled) : [h('li.empty', 'No record passed this step in five seconds.')]
  })
}

export function openSample({ steps }, id) {
  patch(
    byId('step'),
    steps.map((step) => h('option', { value: step.id }, `${step.label} (${step.id})`)),
  )
  byId('step').value = id
  byId('sampler').hidden = false
  takeSample()
}

const letter = ({ origin, code, message, timestamp }) =>
  h(
    'li',
    h('p.path', origin ? place(origin) : 'Its headers name no origin.'),
    h('p.message', `${moment(timestamp)} · ${code} · ${message}`),
  )

export function openLetters({ deadLetters }, topic) {
  const { records } = deadLetters.find((each) => each.topic === topic)
  byId('sampler').hidden = true
  show(topic, 'Reading…', async (signal) => {
    const { letters } = await request(`dead-letters/${encodeURIComponent(topic)}`, { signal })
    const rest = `These are the newest ${count(letters.length)} of ${count(records)}. millrace consume prints them all.`
    return [...(letters.length < records ? [h('li.empty', rest)] : []), ...letters.map(letter)]
  })
}

byId('step').addEventListener('change', takeSample)
byId('again').addEventListener('click', takeSample)
byId('close').addEventListener('click', () => byId('records').close())
