// The grid of journeys against checkpoints, its filters and its keys.

/** Lines of the grid are drawn this many at a time, as they come into view. */
const BATCH = 100;

/** @type {Run} */
const run = JSON.parse(byId('run').textContent ?? '');
/** @type {Row[]} */
const rows = JSON.parse(byId('rows').textContent ?? '');

const search = /** @type {HTMLInputElement} */ (byId('search'));
const checkpointMenu = /** @type {HTMLSelectElement} */ (byId('checkpoint'));
const grid = /** @type {HTMLTableElement} */ (byId('grid'));
const allCheckpoints = [...new Set(rows.map((row) => row.checkpoint))].sort();
const words = rows.map((row) => [row.folder, row.name, row.verdict, row.headline, row.description, ...(row.tags ?? [])].join(' ').toLowerCase());

const view = {
  verdict: '',
  chosen: -1,
  /** @type {string[]} The checkpoints of the rows that pass the filters. */
  columns: [],
  /** @type {number[][]} Those rows' indices, a list for each journey and set of matrix values. */
  lines: [],
  /** @type {Map<number, HTMLButtonElement>} The buttons drawn so far, by row index. */
  buttons: new Map(),
  /** How many of the lines are drawn. */
  drawn: 0,
  /** @type {Map<string, number[]>} The indices of the rows that pass the filters, by folder. */
  folders: new Map(),
};

/** @param {string} checkpoint */
const checkpointName = (checkpoint) => checkpoint || 'empty box';

/** @param {number} index */
function cellButton(index) {
  const row = rows[index];
  const kind = row.tags?.includes('flaky') ? 'skip' : tone(row.verdict);
  const button = make('button', `cell ${kind}`, MARKS[tone(row.verdict)]);
  button.title = [`${row.verdict} ${row.name}`, row.headline].join('\n').trim();
  button.setAttribute('aria-label', `${row.verdict} ${row.name}`);
  button.tabIndex = -1;
  button.dataset.row = String(index);
  view.buttons.set(index, button);
  return button;
}

/** @param {number} index */
const folderOf = (index) => rows[index].folder ?? '';

/**
 * Makes the cell with the time that some rows took in all.
 * @param {number[]} indices
 */
function timeCell(indices) {
  const seconds = indices.reduce((sum, index) => sum + rows[index].seconds, 0);
  return make('td', 'quiet time', seconds > 0 && `${seconds.toFixed(2)}s`);
}

/** @param {string} folder */
function folderHeading(folder) {
  const indices = view.folders.get(folder) ?? [];
  const failed = indices.filter((index) => rows[index].failsRun).length;
  const counts = `${indices.length} ${indices.length === 1 ? 'row' : 'rows'}${failed ? `, ${failed} failed` : ''}`;
  const name = make('th', '', folder, make('span', 'quiet variant', counts));
  name.colSpan = view.columns.length + 1;
  return make('tr', 'folder', name, timeCell(indices));
}

function drawBatch() {
  const body = grid.tBodies[0];
  for (const line of view.lines.slice(view.drawn, view.drawn + BATCH)) {
    const first = rows[line[0]];
    if (first.folder && (view.drawn === 0 || first.folder !== folderOf(view.lines[view.drawn - 1][0]))) {
      body.append(folderHeading(first.folder));
    }
    view.drawn++;
    const name = make('th', '', first.journey, first.variant && make('span', 'quiet variant', first.variant));
    name.scope = 'row';
    name.dataset.row = String(line.find((index) => rows[index].failsRun) ?? line[0]);
    const cells = view.columns.map((column) => make('td', '', ...line.filter((index) => rows[index].checkpoint === column).map(cellButton)));
    body.append(make('tr', '', name, ...cells, timeCell(line)));
  }
  byId('more').hidden = view.drawn >= view.lines.length;
}

/**
 * @param {number | undefined} index
 * @param {boolean} focus
 */
function choose(index, focus) {
  const before = view.buttons.get(view.chosen);
  if (before) {
    before.tabIndex = -1;
    before.removeAttribute('aria-current');
  }
  view.chosen = index ?? -1;
  showDetails(rows[view.chosen]);
  if (index === undefined) return;
  while (!view.buttons.has(index) && !byId('more').hidden) drawBatch();
  const button = /** @type {HTMLButtonElement} */ (view.buttons.get(index));
  button.tabIndex = 0;
  button.setAttribute('aria-current', 'true');
  button.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  if (focus) {
    button.focus();
    history.replaceState(null, '', `#row-${index + 1}`);
  }
}

function applyFilters() {
  const wanted = search.value.toLowerCase().split(/\s+/);
  const checkpoint = allCheckpoints[checkpointMenu.selectedIndex - 1];
  /** @type {Map<string, number[]>} */
  const lines = new Map();
  rows.forEach((row, index) => {
    if (view.verdict && row.verdict !== view.verdict) return;
    if (checkpoint !== undefined && row.checkpoint !== checkpoint) return;
    if (!wanted.every((word) => words[index].includes(word))) return;
    const key = `${row.journey}\n${row.variant}`;
    const line = lines.get(key) ?? [];
    line.push(index);
    lines.set(key, line);
  });
  const used = new Set([...lines.values()].flat().map((index) => rows[index].checkpoint));
  view.columns = allCheckpoints.filter((name) => used.has(name));
  /** @param {number} index */
  const column = (index) => view.columns.indexOf(rows[index].checkpoint);
  view.lines = [...lines.values()].map((line) => line.sort((a, b) => column(a) - column(b)));
  view.lines.sort((a, b) => folderOf(a[0]).localeCompare(folderOf(b[0])));
  view.folders = Map.groupBy(view.lines.flat(), folderOf);
  view.buttons.clear();
  view.drawn = 0;

  const headings = ['Journey', ...view.columns.map(checkpointName), 'Time'].map((name) => make('th', '', make('span', '', name)));
  for (const heading of headings) Object.assign(heading, { scope: 'col', title: heading.textContent });
  grid.tHead?.replaceChildren(make('tr', view.columns.length > 3 ? 'upright' : '', ...headings));
  grid.tBodies[0].replaceChildren();
  drawBatch();

  const shown = view.lines.flat();
  byId('shown').textContent = shown.length === rows.length ? '' : `${shown.length} of ${rows.length} rows`;
  choose(shown.includes(view.chosen) ? view.chosen : shown.find((index) => rows[index].failsRun) ?? shown[0], false);
}

/**
 * Gives the row that a key leads to, if it leads to one.
 * @param {string} key
 * @returns {number | undefined}
 */
function destination(key) {
  const shown = view.lines.flat();
  const place = shown.indexOf(view.chosen);
  const line = view.lines.findIndex((indices) => indices.includes(view.chosen));
  /** @param {number[] | undefined} indices */
  const sameColumn = (indices) => indices?.find((index) => rows[index].checkpoint === rows[view.chosen].checkpoint) ?? indices?.[0];
  const others = () => [...shown.slice(place + 1), ...shown.slice(0, place + 1)];
  switch (key) {
    case 'ArrowDown': case 'j': return sameColumn(view.lines[line + 1]);
    case 'ArrowUp': case 'k': return sameColumn(view.lines[line - 1]);
    case 'ArrowRight': return shown[place + 1];
    case 'ArrowLeft': return shown[place - 1];
    case 'Home': return shown[0];
    case 'End': return shown.at(-1);
    case 'n': return others().find((index) => rows[index].failsRun);
    case 'p': return others().reverse().find((index) => rows[index].failsRun && index !== view.chosen);
    default: return undefined;
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === checkpointMenu) return;
  const target = /** @type {HTMLElement} */ (event.target);
  const { key } = event;
  if (target === search) {
    if (key !== 'Enter' && key !== 'ArrowDown') return;
    view.buttons.get(view.chosen)?.focus();
  } else if (key === '/') {
    search.focus();
    search.select();
  } else if (key === 'Escape') {
    view.buttons.get(view.chosen)?.focus();
  } else if (key === 'Enter' && target.dataset.row) {
    byId('details').focus();
  } else {
    // In the details the arrows scroll; letters move between rows from anywhere.
    const next = key.length === 1 || !byId('details').contains(target) ? destination(key) : undefined;
    if (next === undefined) return;
    choose(next, true);
  }
  event.preventDefault();
}

function drawFilters() {
  const buttons = ['', 'FAIL', 'ERROR', 'PASS', 'SKIP', 'PLAN'].flatMap((verdict) => {
    const count = rows.filter((row) => !verdict || row.verdict === verdict).length;
    if (verdict && !count) return [];
    const button = make('button', '', verdict || 'All', make('span', `count ${tone(verdict)}`, String(count)));
    button.value = verdict;
    button.setAttribute('aria-pressed', String(!verdict));
    button.addEventListener('click', () => {
      view.verdict = verdict;
      for (const other of buttons) other.setAttribute('aria-pressed', String(other === button));
      applyFilters();
    });
    return [button];
  });
  byId('verdicts').append(...buttons);
  checkpointMenu.append(...['All checkpoints', ...allCheckpoints.map(checkpointName)].map((name) => make('option', '', name)));
}

function drawHeader() {
  byId('verdict').append(badge(run.verdict), run.counts, make('span', 'quiet', run.time));
  for (const [label, text] of run.about ?? []) {
    const entry = make('span', '', make('span', 'quiet', label), make('code', '', text.replace(/\b([0-9a-f]{12})[0-9a-f]{28,}/, '$1')));
    entry.title = text;
    byId('about').append(entry);
  }
  byId('notes').append(fieldList(run.notes) ?? '');
}

function start() {
  drawHeader();
  drawFilters();
  view.chosen = Number(location.hash.match(/^#row-(\d+)$/)?.[1]) - 1;
  applyFilters();

  search.addEventListener('input', applyFilters);
  checkpointMenu.addEventListener('change', applyFilters);
  document.addEventListener('keydown', onKey);
  grid.addEventListener('click', (event) => {
    const cell = /** @type {HTMLElement} */ (event.target).closest('[data-row]');
    if (cell instanceof HTMLElement) choose(Number(cell.dataset.row), true);
  });
  byId('more').addEventListener('click', drawBatch);
  new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && drawBatch(),
    { root: byId('list'), rootMargin: '600px' }).observe(byId('more'));
  byId('theme').addEventListener('click', () => {
    const { dataset } = document.documentElement;
    const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = dark ? 'light' : 'dark';
  });
}

start();
