// DOM and formatting helpers. Strings become only text nodes, so job data is never parsed as HTML.

/** `kind` is a tag and its classes, such as 'p.note'. Null children are omitted. */
export function createElement(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

/** Sets the `key` by which patchElement identifies `node` across refreshes, even if it moves. */
export function setKey(key, node) {
  node.dataset.key = key;
  return node;
}

const getKey = (node) => node.dataset?.key;

/** Updates `oldNode` to match `newNode`. Skips <output> elements, which pointer events update. */
function patchNode(oldNode, newNode) {
  if (oldNode.nodeType === Node.TEXT_NODE) {
    if (oldNode.data !== newNode.data) oldNode.data = newNode.data;
  } else if (oldNode.nodeName !== 'OUTPUT') {
    for (const name of new Set([...oldNode.getAttributeNames(), ...newNode.getAttributeNames()])) {
      const value = newNode.getAttribute(name);
      if (value === oldNode.getAttribute(name)) continue;
      value === null ? oldNode.removeAttribute(name) : oldNode.setAttribute(name, value);
    }
    for (const event of ['onclick', 'onpointermove', 'onpointerdown'])
      oldNode[event] = newNode[event];
    patchChildren(oldNode, [...newNode.childNodes]);
  }
}

/** Matches nodes by key, and nodes without a key by order. */
function patchChildren(parent, newChildren) {
  const oldNodes = [...parent.childNodes];
  const byKey = new Map(oldNodes.map((oldNode) => [getKey(oldNode), oldNode]));
  const unkeyed = oldNodes.filter((oldNode) => !getKey(oldNode));
  const nodes = newChildren.map((newNode) => {
    const oldNode = getKey(newNode) ? byKey.get(getKey(newNode)) : unkeyed.shift();
    if (oldNode?.nodeName !== newNode.nodeName) return newNode;
    patchNode(oldNode, newNode);
    return oldNode;
  });
  const retained = new Set(nodes);
  for (const oldNode of oldNodes) {
    if (!retained.has(oldNode)) oldNode.remove();
  }
  let next = parent.firstChild;
  for (const node of nodes)
    node === next ? next = next.nextSibling : parent.insertBefore(node, next);
}

/**
 * Updates the children of `parent` to match `newChildren`. Reuses nodes where possible, so that a
 * click, the focus or a selection survives a refresh.
 */
export function patchElement(parent, newChildren) {
  const focused = document.activeElement;
  patchChildren(parent, newChildren);
  // A node that is moved loses the focus.
  if (document.activeElement !== focused) focused.focus({preventScroll: true});
}

/** `drawContent(data)` returns the section's content, or null to hide the section. */
export function createSection(title, drawContent) {
  const node = Object.assign(createElement('section'), {hidden: true});
  node.show = (data) => {
    const content = drawContent(data);
    node.hidden = content === null;
    if (content !== null)
      patchElement(node, title ? [createElement('h2', title), content] : [content]);
  };
  return node;
}

export const createLink = (href, text) => Object.assign(createElement('a', text), {href});

export const createBadge = (state) => createElement(`span.badge.${state}`, state);

export const createButton = (text, onclick) =>
    Object.assign(createElement('button', text), {onclick});

export function createMeter(value, max, text) {
  const bar = Object.assign(createElement('progress'), {max: max || 1, value});
  bar.ariaLabel = text;
  return createElement('span.meter', bar, createElement('span', text));
}

export function createTaskMeter(stage, prefix = '') {
  const {done, total} = stage.tasks;
  const text = stage.rounds ?
      `round ${formatNumber(stage.round)} of ${formatNumber(stage.rounds)}` :
      `${formatNumber(done)}/${formatNumber(total)}`;
  return createMeter(done, total, prefix + text);
}

export const createRow = (key, ...cells) => setKey(
    key,
    createElement(
        'tr', cells.map((content) => createElement('td', createElement('span', content)))));

/** On a narrow screen each row is a card, in which the cells carry their headings. */
export function createTable(headings, rows) {
  for (const {cells} of rows)
    headings.forEach((text, column) => cells[column].dataset.heading = text);
  return createElement(
      'table',
      createElement(
          'thead', createElement('tr', headings.map((text) => createElement('th', text)))),
      createElement('tbody', rows));
}

export function formatAttemptName(job, attempt) {
  return `${job.stages[attempt.stage].name} ${attempt.task}` +
      (attempt.round > 0 ? ` of round ${attempt.round}` : '') +
      (attempt.number > 0 ? `, attempt ${attempt.number}` : '');
}

export function getOutcome(attempt) {
  if (attempt.discarded) return 'discarded';
  return attempt.end === null && !attempt.had_slot ? 'fetching' : attempt.outcome;
}

/** Counts equal labels, such as '2 active, 1 lost'. */
export function formatLabelCounts(labels) {
  const countOccurrences = (label) => labels.filter((each) => each === label).length;
  return [...new Set(labels)]
      .map((label) => `${formatNumber(countOccurrences(label))} ${label}`)
      .join(', ');
}

/** Quotes `text`, so that tabs, line breaks and an empty key are visible. */
export const quoteText = (text) => JSON.stringify(text);

export const formatNumber = (number) => number.toLocaleString('en');

export const formatCount = (number, noun) =>
    `${formatNumber(number)} ${noun}${number === 1 ? '' : 's'}`;

export function formatSize(bytes) {
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return power === 0 ? `${Math.round(bytes)} B` :
                       `${(bytes / 1024 ** power).toFixed(1)} ${'KMGTPE'[power - 1]}iB`;
}

export function formatDuration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 10) return `${seconds.toFixed(2)} s`;
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}
