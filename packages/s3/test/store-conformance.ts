import { createHash } from 'node:crypto'
import { beforeEach, describe, expect, it } from 'vitest'
import type { ObjectStore } from '../src/stores/port.ts'

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found: T[] = []
  for await (const item of items) found.push(item)
  return found
}

let tokens = 0

/** The description of an upload, with a token of its own. */
export const objectAt = (key: string) => ({
  key,
  token: `token-${++tokens}`,
  owner: 'task',
  offset: 0,
  expectedBytes: 0,
  contentType: 'text/plain',
})

/** What every object store does. `create` makes an empty one, and gives a way to open it as another process would. */
export function describeObjectStore(name: string, create: () => Promise<() => ObjectStore | Promise<ObjectStore>>) {
  describe(`${name} as an object store`, () => {
    let store: ObjectStore
    let other: ObjectStore
    beforeEach(async () => {
      const open = await create()
      store = await open()
      other = await open()
    })
    const upload = (key: string, text: string) => store.upload(objectAt(key), [Buffer.from(text)])
    const put = async (key: string, text: string) => store.complete(await upload(key, text))
    const read = async (key: string, start?: number) => Buffer.concat(await all(other.read(key, start)))
    const keys = async (prefix = '') => (await all(other.list(prefix))).map(({ key }) => key).sort()

    it('passes its check, which leaves nothing behind', async () => {
      await store.check('')
      expect(await keys()).toEqual([])
    })

    it('stores an object in one step, however large it was said to be, and deletes it', async () => {
      const chunks = [Buffer.from('hel'), Buffer.from('lo')]
      expect(await store.put(objectAt('a/small'), chunks)).toBe(5)
      expect(await store.put({ ...objectAt('a/large'), expectedBytes: 1e8 }, chunks)).toBe(5)
      expect([String(await read('a/small')), String(await read('a/large'))]).toEqual(['hello', 'hello'])
      for (const key of ['a/small', 'a/never']) await other.delete(key)
      expect(await keys()).toEqual(['a/large'])
    })

    it('shows nothing until another process completes the upload from its JSON', async () => {
      const pending = JSON.parse(JSON.stringify(await upload('a/b.txt', 'hello')))
      expect([await keys(), await other.whose(pending)]).toEqual([[], 'none'])
      expect(await other.complete(pending)).toBe('completed')
      expect(await all(store.list(''))).toEqual([{ key: 'a/b.txt', bytes: 5 }])
      expect([String(await read('a/b.txt')), String(await read('a/b.txt', 3))]).toEqual(['hello', 'lo'])
    })

    it('knows its object after a second completion, and an abort leaves it alone', async () => {
      const pending = await upload('a', 'one')
      await store.complete(pending)
      await other.complete(pending)
      await other.abort(pending)
      expect([await other.whose(pending), String(await read('a'))]).toEqual(['ours', 'one'])
    })

    it('never replaces an object', async () => {
      const late = await upload('a', 'late')
      await put('a', 'first')
      expect([await store.complete(late), await store.whose(late)]).toEqual(['exists', 'other'])
      await store.mark('a')
      expect(String(await read('a'))).toBe('first')
    })

    it('lets one of several racing uploads win', async () => {
      const uploads = await Promise.all([0, 1, 2, 3, 4, 5].map((n) => upload('a', `racer ${n}`)))
      const answers = await Promise.all(uploads.map((pending) => store.complete(pending)))
      const winner = answers.indexOf('completed')
      expect(answers.toSpliced(winner, 1)).toEqual(Array(5).fill('exists'))
      expect(String(await read('a'))).toBe(`racer ${winner}`)
    })

    it('knows the object when two processes complete one upload at once', async () => {
      const pending = await upload('a', 'one')
      await Promise.all([store.complete(pending), other.complete(pending)])
      expect([await store.whose(pending), String(await read('a'))]).toEqual(['ours', 'one'])
    })

    it('says that an aborted upload is gone', async () => {
      const pending = await upload('a', 'one')
      await store.abort(pending)
      await store.abort(pending)
      expect([await other.complete(pending), await other.whose(pending), await keys()]).toEqual(['gone', 'none', []])
    })

    it('passes on a failure of the chunks as it is', async () => {
      const failure = new Error('no more')
      async function* chunks() {
        yield Buffer.from('some')
        throw failure
      }
      await expect(store.upload(objectAt('a'), chunks())).rejects.toBe(failure)
      expect(await keys()).toEqual([])
    })

    it('keeps awkward keys as they are', async () => {
      const awkward = ['f=../x', 'f=Zürich/t+0+1', 'f=a%2Fb/x', "it's <a> & b/x", 'two words/a+b c'].sort()
      for (const key of awkward) await put(key, key)
      expect(await keys()).toEqual(awkward)
      for (const key of awkward) expect(String(await read(key))).toBe(key)
    })

    it('lists by any prefix, not only whole folders', async () => {
      for (const key of ['a/b/1', 'a/bc/2', 'a/c/3', 'ab/4']) await put(key, 'x')
      expect(await keys('a/b')).toEqual(['a/b/1', 'a/bc/2'])
      expect(await keys('a/')).toEqual(['a/b/1', 'a/bc/2', 'a/c/3'])
      expect(await keys('z/')).toEqual([])
    })

    it('writes a marker, any number of times', async () => {
      await store.mark('a/_SUCCESS')
      await other.mark('a/_SUCCESS')
      expect(await all(store.list(''))).toEqual([{ key: 'a/_SUCCESS', bytes: 0 }])
    })

    it('joins chunks that do not line up with its parts', async () => {
      const chunks = [3, 9_000_000, 0, 2_500_001].map((size, index) => Buffer.alloc(size, `chunk ${index}`))
      const digest = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex')
      const pending = await store.upload(objectAt('large'), chunks)
      await other.complete(pending)
      expect([pending.bytes, digest(await read('large'))]).toEqual([11_500_004, digest(Buffer.concat(chunks))])
    })
  })
}
