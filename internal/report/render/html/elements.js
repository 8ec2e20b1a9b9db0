// The types of html_view.go, and the small pieces that the page is made of.

/** @typedef {[label: string, text: string, kind: 'prose' | 'output' | 'diff']} Field */
/** @typedef {{verdict: string, counts: string, time: string, about?: Field[], notes?: Field[]}} Run */
/**
 * @typedef {{text: string, fg?: string, bg?: string, bold?: boolean, dim?: boolean, italic?: boolean,
 *   underline?: boolean, reverse?: boolean, hidden?: boolean, strike?: boolean}} Span
 */
/** @typedef {{input: string, text: string, ok: boolean, styled?: Span[]}} Turn */
/** @typedef {{seconds: number, height: number, changed: Record<number, Span[] | null>}} Frame */
/** @typedef {{name: string, frames?: Frame[], missing?: string}} Recording */
/** @typedef {{name: string, png?: string, missing?: string}} Screenshot */
/**
 * @typedef {{title: string, state: 'ok' | 'failed' | 'skipped', pos?: string, time?: string,
 *   command?: string, fields?: Field[], screens?: Turn[], steps?: Check[]}} Check
 */
/**
 * @typedef {{verdict: string, time?: string, failures?: Check[], fields?: Field[], steps?: Check[],
 *   assertions?: Check[], screenshots?: Screenshot[], recordings?: Recording[]}} Try
 */
/**
 * @typedef {{name: string, journey: string, variant?: string, checkpoint: string, verdict: string,
 *   failsRun?: boolean, tags?: string[], headline?: string, description?: string, file?: string,
 *   folder?: string, seconds: number, tries: Try[]}} Row
 */
/** @typedef {Node | string | undefined | false} Child */

/** @type {Record<string, string>} */
const TONES = {
  PASS: 'pass', NOTHING_CHANGED: 'pass', AGREES: 'pass', ok: 'pass',
  FAIL: 'fail', DISAGREES: 'fail', failed: 'fail',
  ERROR: 'error', NOTHING_CHECKED: 'error',
  SKIP: 'skip', skipped: 'skip', flaky: 'skip',
};

/**
 * A verdict never rests on colour alone.
 * @type {Record<string, string>}
 */
const MARKS = { pass: '✓', fail: '✕', error: '!', skip: '–', plain: '·' };

/** @param {string} word */
const tone = (word) => (Object.hasOwn(TONES, word) ? TONES[word] : 'plain');

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Makes an element. Strings become text nodes, so no value is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} word */
const badge = (word) => make('span', `badge ${tone(word)}`, word);

/** @param {string} text */
function diffBlock(text) {
  const block = make('pre', 'block diff');
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const kind = /^(---|\+\+\+|@@|\\)/.test(line) ? 'quiet' : { '-': 'removed', '+': 'added' }[line[0]] ?? '';
    block.append(make('span', kind, `${line}\n`));
  }
  return block;
}

/** @param {Field[] | undefined} fields */
function fieldList(fields) {
  if (!fields) return undefined;
  const list = make('dl', 'fields');
  for (const [label, text, kind] of fields) {
    let value;
    if (kind === 'diff') value = diffBlock(text);
    else if (text === '') value = make('span', 'quiet', 'empty');
    else value = make('pre', kind === 'output' ? 'block' : '', text);
    list.append(make('dt', label === 'hint' ? 'hint' : '', label), make('dd', '', value));
  }
  return list;
}
