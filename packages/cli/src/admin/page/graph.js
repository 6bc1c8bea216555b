import { byId, h, patch } from './dom.js'
import { toneOf } from './health.js'
import { compact, count, size } from './numbers.js'

const TONES = { topics: 'source', source: 'source', internal: 'source', state: 'state', sink: 'sink' }
/** On a narrower page the steps are a list, unless the graph fits. */
const LEAST_TO_SCROLL = 700

/** The lines of figures in a box. The server has left room for this many. */
function figuresOf(box, step, { sinks }) {
  const rate = `${compact(step.rate)}/s`
  if (box.kind === 'internal') return [`lag ${compact(step.lag ?? 0)}`]
  if (box.small) return [rate]
  if (box.kind === 'state') {
    const counters = Object.entries(step.counters).map(([name, n]) => `${count(n)} ${name}`)
    const { bytes, toRestore } = step.state || {}
    const state = step.state && (toRestore > 0 ? `${compact(toRestore)} to restore` : `${size(bytes)} of state`)
    return [`${compact(step.received)} in · ${compact(step.emitted)} out`, counters.join(' · ') || rate, state || '']
  }
  const sink = sinks.find((each) => each.step === box.id)
  if (sink) return [sink.health.state === 'healthy' ? rate : sink.health.state, `lag ${count(sink.lag)}`]
  if (box.detail === 'global table') return []
  return [
    step.silence ?? `${rate} · ${compact(step.emitted)} in all`,
    step.lag === null ? '' : `lag ${count(step.lag)}`,
  ]
}

function card(box, at, view) {
  const step = view.steps.find(({ id }) => id === box.id)
  const { state = 'healthy' } = view.sinks.find((sink) => sink.step === box.id)?.health ?? {}
  const tone = state === 'healthy' ? (TONES[box.kind] ?? 'quiet') : toneOf(state)
  const ports = box.inputs.map(({ port }) => port).filter(Boolean)
  const style =
    at && `left: ${at.x - at.width / 2}px; top: ${at.y - at.height / 2}px; width: ${at.width}px; height: ${at.height}px`
  return h(
    `button.node.${tone}.kind-${box.kind}${box.small ? '.small' : ''}`,
    {
      type: 'button',
      style,
      'data-step': box.id,
      title: [box.label, box.detail, 'Click for a sample of its records'].filter(Boolean).join('\n'),
    },
    h('span.name', box.title),
    !at &&
      box.inputs.length > 0 &&
      h('small', `from ${box.inputs.map((input) => view.diagram.boxes[input.box].title).join(' and ')}`),
    ports.length > 0 && h('small', ports.join(' · ')),
    !box.small && h('small', box.detail),
    (step ? figuresOf(box, step, view) : []).filter(Boolean).map((text) => h('span.reading', text)),
  )
}

/** A curve that begins and ends with the points, and rounds those between. */
function pathOf([first, ...rest]) {
  const bends = rest.slice(0, -1).map(({ x, y }, index) => {
    const next = rest[index + 1]
    return `Q${x},${y} ${index === rest.length - 2 ? `${next.x},${next.y}` : `${(x + next.x) / 2},${(y + next.y) / 2}`}`
  })
  return `M${first.x},${first.y} ${bends.join(' ')}`
}

export function drawGraph(view) {
  const { boxes, placings } = view.diagram
  const room = byId('scroller').clientWidth
  const narrowest = placings.reduce((least, each) => (each.width < least.width ? each : least))
  const placing = placings.find(({ width }) => width <= room) ?? (room >= LEAST_TO_SCROLL ? narrowest : undefined)
  byId('graph').className = placing ? 'placed' : 'listed'
  byId('graph').style.cssText = placing ? `width: ${placing.width}px; height: ${placing.height}px` : ''
  patch(
    byId('nodes'),
    boxes.map((box, index) => card(box, placing?.boxes[index], view)),
  )
  const flows = (from) => view.steps.some(({ id, rate }) => id === boxes[from].id && rate > 0)
  const edges = placing?.edges ?? []
  patch(byId('edges'), [
    ...edges.map(({ points }) => h('path.channel', { d: pathOf(points) })),
    ...edges.map(({ from, points }) => h(flows(from) ? 'path.current.flowing' : 'path.current', { d: pathOf(points) })),
  ])
}
