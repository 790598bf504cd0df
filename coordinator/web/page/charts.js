// Each chart has one SVG path for each kind of mark, however many marks there are.

import {createBadge, createElement, formatAttemptName, formatCount, formatDuration, formatNumber, formatSize, getOutcome, quoteText, setKey} from './elements.js';

const WIDTH = 1000;
// A partition of at least this multiple of the mean size is skewed, as in the coordinator's advice.
const SKEW_RATIO = 1.75;

/** `paths` maps class names to path data. `describePoint(x, y)` returns the caption for a point. */
function createPlot(height, paths, label, describePoint) {
  const createSvgElement = (tag, attributes) => {
    const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const svg = createSvgElement('svg', {
    viewBox: `0 0 ${WIDTH} ${height}`,
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': label
  });
  for (const [kind, d] of Object.entries(paths)) {
    if (d) svg.append(createSvgElement('path', {class: kind, d}));
  }
  svg.onpointermove = svg.onpointerdown = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const text = describePoint(
        (event.clientX - box.left) / box.width * WIDTH,
        (event.clientY - box.top) / box.height * height);
    if (text) event.currentTarget.closest('figure').querySelector('output').textContent = text;
  };
  return svg;
}

const formatRectanglePath = (x, y, width, height) =>
    `M${x.toFixed(2)} ${y.toFixed(2)}h${width.toFixed(2)}v${height}h${- width.toFixed(2)}z`;

// In paint order, so that failures are drawn on top.
const MARKS = [
  'map', 'reduce', 'other', 'fetching', 'running', 'unneeded', 'discarded', 'lost', 'failed',
  'rerun', 'speculative'
];
const LEGENDS = {
  discarded: 'done, then discarded',
  rerun: 'ran again'
};

const isUnsuccessful = (attempt) => ['failed', 'lost', 'discarded'].includes(getOutcome(attempt));

/** Sets `rerun` on the attempts that follow an unsuccessful attempt of the same task. */
function markReruns(attempts) {
  const unsuccessfulTasks = new Set();
  return attempts.map((attempt) => {
    const task = `${attempt.stage} ${attempt.round} ${attempt.task}`;
    const rerun = unsuccessfulTasks.has(task) && attempt.had_slot && !attempt.speculative;
    if (isUnsuccessful(attempt)) unsuccessfulTasks.add(task);
    return {...attempt, rerun};
  });
}

function getMarks(attempt, job) {
  const stage = job.stages[attempt.stage].name;
  const done = ['map', 'reduce'].includes(stage) ? stage : 'other';
  const outcome = getOutcome(attempt);
  return [
    outcome === 'won' ? done : outcome, ...['rerun', 'speculative'].filter((mark) => attempt[mark])
  ];
}

function describeAttempt(job, attempt) {
  const details = [
    attempt.discarded ? LEGENDS.discarded : getOutcome(attempt), attempt.rerun && LEGENDS.rerun,
    attempt.speculative && 'speculative',
    formatDuration((attempt.end ?? job.seconds) - attempt.start),
    attempt.group && `at the key ${quoteText(attempt.group.key)}`, attempt.cause
  ];
  return `${formatAttemptName(job, attempt)}: ${details.filter(Boolean).join(', ')}`;
}

/** Omits the worker's state if the job has ended and none of `attempts` was unsuccessful. */
function createWorkerLabel(job, id, attempts) {
  const state = job.workers.find((worker) => worker.id === id)?.state ?? 'active';
  const isStateRelevant = state !== 'active' && (!job.ended || attempts.some(isUnsuccessful));
  return createElement(
      'div', job.hosts[id] ?? '', ' ', isStateRelevant ? createBadge(state) : null,
      createElement('small', id));
}

/** Assigns each attempt to the first lane that is free at its start time. */
function assignLanes(attempts, now) {
  const lanes = [];
  for (const attempt of [...attempts].sort((a, b) => a.start - b.start)) {
    const free = lanes.find((lane) => (lane.at(-1).end ?? now) <= attempt.start);
    free ? free.push(attempt) : lanes.push([attempt]);
  }
  return lanes;
}

function createWorkerRow(job, worker, attempts) {
  const lanes = assignLanes(attempts, job.seconds);
  const scale = WIDTH / Math.max(job.seconds, 0.001);
  const computeExtent = (attempt) => {
    const width = ((attempt.end ?? job.seconds) - attempt.start) * scale;
    const minWidth =
        getOutcome(attempt) === 'won' && !attempt.speculative && !attempt.rerun ? 0.5 : 4;
    return [Math.min(attempt.start * scale, WIDTH - minWidth), Math.max(width - 1, minWidth)];
  };
  const paths = Object.fromEntries(MARKS.map((mark) => [mark, '']));
  lanes.forEach((lane, y) => {
    for (const attempt of lane) {
      const [x, width] = computeExtent(attempt);
      for (const mark of getMarks(attempt, job)) {
        const height = mark === 'rerun' ? 0.25 : 0.8;
        paths[mark] += formatRectanglePath(x, y + 0.9 - height, width, height);
      }
    }
  });
  const describePoint = (x, y) => {
    const attempt = lanes[Math.floor(y)]?.findLast((each) => computeExtent(each)[0] <= x);
    return attempt && describeAttempt(job, attempt);
  };
  const svg = createPlot(
      lanes.length, paths, `${formatCount(attempts.length, 'attempt')} on ${worker}`,
      describePoint);
  svg.setAttribute('height', Math.min(lanes.length * 18, 180));
  return setKey(worker, createElement('div.lanes', createWorkerLabel(job, worker, attempts), svg));
}

export function drawTimeline(job) {
  const byWorker = new Map();
  const totals = Object.fromEntries(MARKS.map((mark) => [mark, 0]));
  for (const attempt of markReruns(job.timeline)) {
    if (!attempt.had_slot && attempt.outcome === 'unneeded') continue;
    if (!byWorker.has(attempt.worker)) byWorker.set(attempt.worker, []);
    byWorker.get(attempt.worker).push(attempt);
    for (const mark of getMarks(attempt, job)) ++totals[mark];
  }
  const caption =
      createElement('figcaption', createElement('output', 'Point at an attempt for its details.'));
  const createLegendEntry = (mark) => createElement(
      'span', createElement(`i.${mark}`), `${formatNumber(totals[mark])} ${LEGENDS[mark] ?? mark}`);
  return createElement(
      'figure.timeline',
      createElement('div.legend', MARKS.filter((mark) => totals[mark] > 0).map(createLegendEntry)),
      [...byWorker.keys()].sort().map(
          (worker) => createWorkerRow(job, worker, byWorker.get(worker))),
      createElement(
          'div.lanes', createElement('div'),
          createElement(
              'div.axis',
              [0, 0.5,
               1].map((share) => createElement('span', formatDuration(share * job.seconds))))),
      caption);
}

function describeLargestGroup({largest_group: group, state}) {
  if (!group?.records) return '';
  return ` The largest group${state === 'succeeded' ? '' : ' read so far'} is the key ` +
      `${quoteText(group.key)}, with ${formatCount(group.records, 'record')}.`;
}

/** If there are more partitions than columns, each column shows the largest of its partitions. */
export function drawPartitions(job) {
  const bytes = job.partition_bytes;
  const findLargestPart = (from, to) => {
    let largest = from;
    for (let part = from; part < to; ++part) {
      if (bytes[part] > bytes[largest]) largest = part;
    }
    return largest;
  };
  const columns = Math.min(bytes.length, 250);
  const displayedParts = Array.from(
      {length: columns},
      (_, column) => findLargestPart(
          Math.floor(column * bytes.length / columns),
          Math.floor((column + 1) * bytes.length / columns)));
  const largest = findLargestPart(0, bytes.length);
  const step = WIDTH / columns;
  const mean = bytes.reduce((sum, each) => sum + each) / bytes.length;
  const isHot = (part) => bytes[part] >= SKEW_RATIO * mean;
  const paths = {reduce: '', hot: ''};
  displayedParts.forEach((part, column) => {
    const height = 100 * bytes[part] / bytes[largest];
    paths[isHot(part) ? 'hot' : 'reduce'] +=
        formatRectanglePath((column + 0.1) * step, 100 - height, 0.8 * step, height);
  });
  const times = isHot(largest) ? `, ${(bytes[largest] / mean).toFixed(1)} times the mean` : '';
  const summary = `The largest is part ${largest}, with ${formatSize(bytes[largest])}${times}. ` +
      `The mean is ${formatSize(mean)}.${describeLargestGroup(job)}`;
  const caption = createElement('figcaption', summary, ' ', createElement('output'));
  const describePoint = (x) => {
    const part = displayedParts[Math.floor(x / step)];
    return part !== undefined && `Part ${part} has ${formatSize(bytes[part])}.`;
  };
  return createElement(
      'figure.partitions', createPlot(100, paths, summary, describePoint),
      createElement(
          'div.axis', createElement('span', 'part 0'),
          bytes.length > 1 ? createElement('span', `part ${bytes.length - 1}`) : null),
      caption);
}
