const STRING_OR_PUNCTUATION = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}:,]/gs

/** Valid JSON on one line. Unlike parsing and printing, it keeps each number's spelling and the order of fields. */
export const oneLine = (json: string): string =>
  /[\r\n]/.test(json) ? json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/gs, '$1') : json

/** The text of each field of a valid JSON object. */
export function fieldTexts(json: string): Map<string, string> {
  const fields = new Map<string, string>()
  let depth = 0
  let start = 0
  let name: string | undefined
  for (const { 0: token, index } of json.matchAll(STRING_OR_PUNCTUATION)) {
    if (token[0] === '"') name ??= JSON.parse(token)
    else if (token === '{' || token === '[') depth++
    else if (depth > 1) depth -= Number(token === '}' || token === ']')
    else if (token === ':') start = index + 1
    else if (name !== undefined) {
      fields.set(name, json.slice(start, index).trim())
      name = undefined
    }
  }
  return fields
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}
