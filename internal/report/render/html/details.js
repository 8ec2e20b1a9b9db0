// One row in full. Only the chosen row is ever on the page.

/** @param {string | undefined} command */
const commandLine = (command) => command && make('pre', 'command', command);

/**
 * A terminal's screens, one turn at a time, opening on the last.
 * @param {Turn[]} turns
 */
function screenPlayer(turns) {
  const screen = make('pre', 'screen');
  const buttons = turns.map((turn, index) => {
    const button = make('button', turn.ok ? '' : 'fail', `${index + 1}  ${turn.input || 'start'}`);
    button.addEventListener('click', () => show(index));
    return button;
  });
  /** @param {number} chosen */
  function show(chosen) {
    buttons.forEach((button, index) => button.setAttribute('aria-pressed', String(index === chosen)));
    const { text, styled } = turns[chosen];
    screen.replaceChildren(...(styled ? styled.map(styledText) : [text.trimEnd()]));
  }
  show(turns.length - 1);
  return make('div', 'player', make('div', 'turns', ...buttons), screen);
}

/** @param {Check} failure */
function failureCard(failure) {
  const title = make('p', 'where', make('strong', '', failure.title), make('code', 'quiet', failure.pos));
  return make('div', 'failure', title, commandLine(failure.command), fieldList(failure.fields),
    failure.screens && screenPlayer(failure.screens));
}

/**
 * A step or an assertion, which unfolds to what it ran and gave.
 * @param {Check} check
 * @returns {HTMLElement}
 */
function checkItem(check) {
  const mark = make('span', `mark ${tone(check.state)}`, MARKS[tone(check.state)]);
  mark.setAttribute('role', 'img');
  mark.setAttribute('aria-label', check.state);
  const item = make('details', 'check', make('summary', '',
    mark, make('span', 'title', check.title), make('code', 'quiet brief', check.command), make('span', 'quiet', check.time)));
  const fill = () => item.append(make('div', 'inside',
    make('code', 'quiet', check.pos), commandLine(check.command), fieldList(check.fields),
    check.screens && screenPlayer(check.screens), ...(check.steps ?? []).map(checkItem)));
  item.addEventListener('toggle', fill, { once: true });
  return item;
}

/**
 * @param {string} heading
 * @param {Check[] | undefined} checks
 */
function checkList(heading, checks) {
  if (!checks) return undefined;
  const list = make('div', 'checks', ...checks.map(checkItem));
  const unfold = make('button', 'link', 'Unfold all');
  unfold.addEventListener('click', () => {
    const open = unfold.textContent === 'Unfold all';
    for (const item of list.querySelectorAll('details')) item.open = open;
    unfold.textContent = open ? 'Fold all' : 'Unfold all';
  });
  return make('div', '', make('h3', '', heading, unfold), list);
}

/** @param {Screenshot} shot */
function figure(shot) {
  if (!shot.png) return make('p', 'quiet', `${shot.name} is not shown: ${shot.missing}`);
  const image = make('img', '');
  image.src = `data:image/png;base64,${shot.png}`;
  image.alt = `Screenshot ${shot.name}`;
  return make('figure', '', image, make('figcaption', 'quiet', shot.name));
}

/**
 * @param {Try} attempt
 * @param {string | undefined} heading given where a row has two tries
 */
function trySection(attempt, heading) {
  return make('div', 'try',
    heading && make('h3', 'attempt', heading, badge(attempt.verdict), make('span', 'quiet', attempt.time)),
    ...(attempt.failures ?? []).map(failureCard),
    fieldList(attempt.fields),
    checkList('Steps', attempt.steps),
    checkList('Assertions', attempt.assertions),
    attempt.recordings && make('div', '', make('h3', '', 'Recordings'), ...attempt.recordings.map(recordingPlayer)),
    attempt.screenshots && make('div', '', make('h3', '', 'Screenshots'), ...attempt.screenshots.map(figure)));
}

/** @param {Row | undefined} row */
function showDetails(row) {
  const pane = byId('details');
  pane.scrollTop = 0;
  if (!row) {
    pane.replaceChildren(make('p', 'quiet', 'No row to show.'));
    return;
  }
  const headings = row.tries.length > 1 ? row.tries.map((_, index) => ['First try', 'Second try', 'Third try'][index] ?? `Try ${index + 1}`) : [];
  pane.replaceChildren(make('div', '',
    make('h2', '', badge(row.verdict), row.name),
    make('p', 'tags quiet', row.file && make('code', '', row.file), row.tries[row.tries.length - 1].time, ...(row.tags ?? []).map(badge)),
    row.description && make('p', 'description', row.description),
    ...row.tries.map((attempt, index) => trySection(attempt, headings[index]))));
}
