import { MillraceError } from '@millrace/core'
import type { SchemaReference } from '../registry/options.ts'
import type { Registry, SchemaDraft } from '../registry/registry.ts'
import type { SchemaLanguage } from './language.ts'

/** The `schema` that a serde was given. With references, it can be parsed only once they have been fetched. */
export class GivenSchema<S> {
  private parsed: S | undefined
  private references: readonly SchemaReference[] = []
  private loading: Promise<void> | undefined

  constructor(
    private readonly language: SchemaLanguage<S>,
    private readonly registry: Registry | undefined,
  ) {}

  /** Whether `schema` has to wait for `load`. */
  get hasReferences(): boolean {
    return Boolean(this.registry?.settings.references?.length)
  }

  get schema(): S {
    if (this.parsed === undefined && this.hasReferences) {
      throw new MillraceError('MR_REGISTRY', "The schema's references have not been fetched: await load() first.")
    }
    this.parsed ??= this.language.parse(this.language.given!(), true)
    return this.parsed
  }

  /** Parses it now if it can, so that a faulty schema fails where it is given. */
  parseEarly(): S | undefined {
    return this.hasReferences ? undefined : this.schema
  }

  load(): Promise<void> {
    this.loading ??= this.fetchAndParse().catch((error) => {
      this.loading = undefined
      throw error
    })
    return this.loading
  }

  private async fetchAndParse(): Promise<void> {
    const { text, imports } = this.language.given!()
    const fetched = await this.registry?.resolve(this.registry.settings.references ?? [])
    this.parsed ??= this.language.parse({ text, imports: new Map([...imports, ...(fetched?.imports ?? [])]) }, true)
    this.references = fetched?.references ?? []
  }

  /** What is to be registered. The files that came with it are registered first, each under its own name. */
  async draft(registry: Registry): Promise<SchemaDraft> {
    const { language } = this
    const { text, imports } = language.given!()
    const known = new Map(this.references.map((reference) => [reference.name, reference]))

    async function draftOf(text: string, parents: readonly string[]): Promise<SchemaDraft> {
      const references: SchemaReference[] = []
      for (const name of language.importsOf?.(text) ?? known.keys()) {
        if (parents.includes(name)) throw new MillraceError('MR_SCHEMA', `The file ${name} imports itself.`)
        if (!known.has(name) && imports.has(name)) {
          known.set(name, await registry.referenceTo(name, await draftOf(imports.get(name)!, [...parents, name])))
        }
        if (known.has(name)) references.push(known.get(name)!)
      }
      return { type: language.type, text, references }
    }
    return draftOf(text, [])
  }
}
