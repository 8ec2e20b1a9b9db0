// Terminal screens in colour, and the player of recordings.

/**
 * The 16 named colours, chosen to be readable on the screen's dark background.
 * @type {Record<string, string>}
 */
const PALETTE = {
  black: '#0c0e12', red: '#e5534b', green: '#46b35d', yellow: '#d0a215', blue: '#4c8dff', magenta: '#c061cb', cyan: '#2bb3c0', white: '#dfe3ea',
  'bright-black': '#7b8494', 'bright-red': '#ff8b8b', 'bright-green': '#62e08b', 'bright-yellow': '#f5d76e',
  'bright-blue': '#8ab4ff', 'bright-magenta': '#e9a0f7', 'bright-cyan': '#6fe3ee', 'bright-white': '#ffffff',
};

/** @param {string | undefined} name */
function colour(name = '') {
  if (Object.hasOwn(PALETTE, name)) return PALETTE[name];
  return /^#[0-9a-f]{6}$/.test(name) ? name : '';
}

/** @param {Span} span */
function styledText(span) {
  const element = make('span', '', span.text);
  const [fg, bg] = [colour(span.fg), colour(span.bg)];
  const style = element.style;
  style.color = span.reverse ? bg || PALETTE.black : fg;
  style.backgroundColor = span.reverse ? fg || PALETTE.white : bg;
  if (span.hidden) style.color = 'transparent';
  if (span.bold) style.fontWeight = 'bold';
  if (span.dim) style.opacity = '0.6';
  if (span.italic) style.fontStyle = 'italic';
  style.textDecorationLine = [span.underline && 'underline', span.strike && 'line-through'].filter(Boolean).join(' ');
  return element;
}

/**
 * A recording, opening on its last frame. A test types faster than anyone reads, so short frames are held longer.
 * @param {Recording} recording
 */
function recordingPlayer(recording) {
  const frames = recording.frames;
  if (!frames) return make('p', 'quiet', `${recording.name} is not shown: ${recording.missing}`);
  const last = frames.length - 1;
  const shortest = Math.min(300, 15000 / frames.length);
  const longest = 1500;
  const screen = make('pre', 'screen');
  const clock = make('span', 'quiet');
  const button = make('button', '', 'Play');
  const slider = make('input', '');
  Object.assign(slider, { type: 'range', min: '0', max: String(last) });
  slider.setAttribute('aria-label', `Position in ${recording.name}`);
  let timer = 0;

  /** @param {number} chosen */
  const show = (chosen) => {
    /** @type {(Span[] | null)[]} */
    const rows = [];
    for (const frame of frames.slice(0, chosen + 1)) {
      Object.assign(rows, frame.changed);
      rows.length = frame.height;
    }
    screen.replaceChildren(...Array.from(rows, (row) => make('span', '', ...(row ?? []).map(styledText), '\n')));
    slider.value = String(chosen);
    clock.textContent = `${frames[chosen].seconds.toFixed(3)} s`;
  };
  const stop = () => {
    clearTimeout(timer);
    timer = 0;
    button.textContent = 'Play';
  };
  /** @param {number} from */
  const play = (from) => {
    show(from);
    if (from === last || !screen.isConnected) return stop();
    const gap = (frames[from + 1].seconds - frames[from].seconds) * 1000;
    button.textContent = 'Pause';
    timer = setTimeout(() => play(from + 1), Math.min(Math.max(gap, shortest), longest));
  };
  button.addEventListener('click', () => (timer ? stop() : play(Number(slider.value) === last ? 0 : Number(slider.value))));
  slider.addEventListener('input', () => {
    stop();
    show(Number(slider.value));
  });
  show(last);
  return make('figure', 'recording', make('div', 'controls', button, slider, clock), screen, make('figcaption', 'quiet', recording.name));
}
