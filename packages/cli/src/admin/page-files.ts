import dom from './page/dom.js?raw'
import figures from './page/figures.js?raw'
import frame from './page/frame.css?raw'
import graphStyle from './page/graph.css?raw'
import graph from './page/graph.js?raw'
import health from './page/health.js?raw'
import index from './page/index.html?raw'
import lists from './page/lists.js?raw'
import main from './page/main.js?raw'
import numbers from './page/numbers.js?raw'
import panels from './page/panels.css?raw'
import records from './page/records.js?raw'
import server from './page/server.js?raw'
import sinks from './page/sinks.js?raw'
import wheel from './page/wheel.svg?raw'

const script = (text: string) => ({ type: 'text/javascript; charset=utf-8', text })
const style = (text: string) => ({ type: 'text/css; charset=utf-8', text })

export const PAGE: string = index

/** What the page loads, all from this server. */
export const PAGE_FILES: ReadonlyMap<string, { readonly type: string; readonly text: string }> = new Map([
  ['dom.js', script(dom)],
  ['figures.js', script(figures)],
  ['graph.js', script(graph)],
  ['health.js', script(health)],
  ['lists.js', script(lists)],
  ['main.js', script(main)],
  ['numbers.js', script(numbers)],
  ['records.js', script(records)],
  ['server.js', script(server)],
  ['sinks.js', script(sinks)],
  ['graph.css', style(graphStyle)],
  ['frame.css', style(frame)],
  ['panels.css', style(panels)],
  ['wheel.svg', { type: 'image/svg+xml', text: wheel }],
])
