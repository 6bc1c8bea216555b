import { deadLetter, defineSink, rolling, topic, tumbling } from 'millrace'
import { adminHandler, serveAdmin } from 'millrace/admin'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { describeWith } from '../../../test/servers/availability.ts'
import { startChromium } from '../../../test/servers/chromium.ts'
import { clusterRig } from '../../runtime/test/cluster-rig.ts'
import { listen } from '../src/admin/listen.ts'
import { expectReadable } from './page.ts'
import { startShop } from './shop.ts'

describeWith(['chromium'], 'the dashboard', () => {
  let shop
  let browser
  let page
  let url
  const faults = []
  const requested = new Set()
  beforeAll(async () => {
    ;[shop, browser] = await Promise.all([startShop(), startChromium()])
    url = (await serveAdmin(shop.running, { port: 0 })).url
    page = await browser.newPage({ viewport: { width: 1400, height: 900 }, reducedMotion: 'reduce' })
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()))
    page.on('request', (request) => requested.add(new URL(request.url()).origin))
    await page.goto(url)
  })
  afterAll(() => Promise.all([browser.close(), shop.stop()]))

  test('draws the topology', async () => {
    await page.getByRole('heading', { name: 'shop' }).waitFor()
    expect(await page.locator('.node .name').allTextContents()).toEqual(
      expect.arrayContaining(['orders', 'repartition', 'per-country', 'lake']),
    )
    expect(await page.locator('#edges .channel').count()).toBe((await page.locator('.node').count()) - 1)
  })

  test('shows what waits and for which triggers, and the flush button writes it', async () => {
    await shop.send({ country: 'DE' }, { country: 'FR' }, { country: 'JP' })
    await page.getByText('3 records waiting').waitFor()
    expect((await page.locator('.triggers .row span').allTextContents()).sort()).toEqual([
      'flushSize',
      'rotateInterval',
    ])
    expect(shop.written).toEqual([])

    await page.getByRole('button', { name: 'Flush now' }).click()
    await page.getByText('All input so far is visible in every sink').waitFor()
    expect(shop.written).toEqual([{ country: 'DE' }, { country: 'FR' }, { country: 'JP' }])
    await page.getByText('Nothing is waiting.').waitFor()
    await page.locator('#written').getByText('lake · 3 records').waitFor()
    expect(await page.locator('#written .pill').allTextContents()).toEqual(['flush'])
  })

  test('pauses and resumes a sink', async () => {
    const paused = () => shop.running.status().stages.find(({ sink }) => sink === 'lake').paused
    await page.getByRole('button', { name: 'Pause lake' }).click()
    await page.getByText('Paused lake.').waitFor()
    expect(paused()).toBe(true)
    await page.getByRole('button', { name: 'Resume lake' }).click()
    await page.getByText('Resumed lake.').waitFor()
    expect(paused()).toBe(false)
  })

  test('keeps the text of an error as text', async () => {
    await shop.send('<b>x</b>')
    await page.locator('#letters').getByText('<b>x</b>').waitFor()
    expect(await page.locator('#letters .message b').count()).toBe(0)
  })

  test('shows a sample of the records that pass a step', async () => {
    await page.locator('.node', { hasText: 'per-country' }).click()
    const traffic = setInterval(() => shop.send({ country: '<i>NZ</i>' }), 200)
    await page
      .getByRole('dialog')
      .getByText('"<i>NZ</i>"')
      .first()
      .waitFor()
      .finally(() => clearInterval(traffic))
    await page.getByRole('button', { name: 'Close' }).click()
  })

  test('loaded nothing from elsewhere, and met no error', () => {
    expect([[...requested], faults]).toEqual([[url], []])
  })

  test('asks for the token, and says when the pipeline is gone', async () => {
    const guarded = await serveAdmin(shop.running, { port: 0, token: 'sesame' })
    await page.goto(guarded.url)
    await page.getByLabel('admin token').fill('“sesame”')
    await page.getByRole('button', { name: 'Open' }).click()
    await page.getByText('curly quote').waitFor()
    await page.getByLabel('admin token').fill('sesame')
    await page.getByRole('button', { name: 'Open' }).click()
    await page.getByRole('heading', { name: 'shop' }).waitFor()
    await guarded.close()
    await page.getByText('The pipeline does not answer').waitFor()
    expect(await page.getByRole('button', { name: 'Flush now' }).isDisabled()).toBe(true)
    expect(await page.locator('header .pill').textContent()).toBe('no answer')
    await expectReadable(page, 'lost')
  })

  test('follows a hard app from its start to its failure', async () => {
    const long = 'eu-central-1.production.payments.card-authorisations.enriched.v2'
    const rig = clusterRig({ [long]: 2, merchants: 2, clicks: 256 })
    const listener = await listen({ port: 0 })
    await page.goto(`${listener.url}/#token=sesame-2`)
    await page.getByText('millrace is starting').waitFor()

    const check = (value) => {
      if (value.bad) throw new Error(`card ${value.bad} has no expiry date`)
      return value
    }
    const pipeline = await rig.launch((app) => {
      const payments = app.stream(long, { onError: deadLetter(`${long}.dead`) }).map(check)
      payments.join('with-merchant', app.table('merchants'), { combine: (a) => a }).to(topic(`${long}.joined`))
      payments
        .groupBy(() => 'all')
        .window(tumbling('1h', { grace: '1m' }))
        .count('hourly')
        .to(topic('hourly-counts'))
      const clicks = app.stream('clicks').filter(Boolean).map(check)
      clicks
        .window(rolling({ partitionDuration: '1h', flushSize: 50 }))
        .to(defineSink('archive', () => ({ write() {} })))
    })
    listener.serve(adminHandler(pipeline, { token: 'sesame-2' }))
    pipeline.done.catch(listener.close)
    const timestamp = Date.UTC(2020, 0, 1, 10, 15)
    await rig.write(
      long,
      Array.from({ length: 3250 }, (_, n) => (n < 250 ? { bad: n + 1 } : {})),
      { timestamp },
    )
    await rig.write(long, [{}], { timestamp: 0 })
    for (const partition of [3, 40, 200])
      await rig.write('clicks', Array(30).fill({}), { partition, timestamp: Date.now() })

    await page.getByText('The join with-merchant has found no match').getByText('merchants: no records yet').waitFor()
    await page.getByText('The next window closes at 2020-01-01 11:01:00 UTC').waitFor()
    await page.getByText('250 dead letters').waitFor()
    await page.getByText('1 late record', { exact: true }).waitFor()
    await page.getByText('90 records waiting').waitFor()
    expect(await page.getByRole('article').count()).toBe(3)
    await expectReadable(page, 'hard')

    await page.getByRole('button', { name: `List ${long}.dead` }).click()
    await page.getByRole('dialog').getByText(`${long}[0]@249`).waitFor()
    expect(await page.locator('#records-list li').count()).toBe(250)
    await page.getByRole('button', { name: 'Close' }).click()
    await page.getByRole('button', { name: 'Flush now' }).click()
    await page.getByText('hourly is still open').waitFor()

    await rig.write('clicks', [{ bad: 7 }])
    await page.locator('#notices').getByText('card 7 has no expiry date').waitFor()
    await expectReadable(page, 'failed')
    expect(await page.locator('header .pill').textContent()).toBe('failed')
  })
})
