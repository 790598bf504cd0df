// The view of one job.

import {fetchJson} from './api.js';
import {drawPartitions, drawTimeline} from './charts.js';
import {createBadge, createButton, createElement, createLink, createMeter, createRow, createSection, createTable, createTaskMeter, formatAttemptName, formatCount, formatDuration, formatLabelCounts, formatNumber, formatSize, getOutcome, quoteText, setKey} from './elements.js';

const LOGS_PER_PAGE = 16;
const MAX_RUNNING_ROWS = 100;

function drawUnknown(message) {
  return createElement(
      'div', createElement('h1', 'No such job'), createElement('p', message),
      createElement(
          'p.quiet', 'The coordinator forgets ended jobs after a while. ',
          createLink('#', 'See the jobs that it knows.')));
}

/** Shows the first line of `text` as the summary, and the remaining lines as a log. */
function drawError(text) {
  const [first, ...rest] = text.split('\n');
  return [
    createElement('p', first), rest.length === 0 ? null : createElement('pre.log', rest.join('\n'))
  ];
}

function drawHeading(job) {
  const details = [
    job.id, job.user, job.priority !== 0 && `priority ${job.priority}`,
    job.max_slots && `at most ${formatCount(job.max_slots, 'slot')}`, formatDuration(job.seconds)
  ];
  const input =
      `${job.input} (${formatCount(job.input_files, 'file')}, ${formatSize(job.input_bytes)})`;
  const notes = [...job.advice.map((text) => `Advice: ${text}`), ...job.notes];
  return createElement(
      'div', createElement('h1', job.name, ' ', createBadge(job.state)),
      createElement('p.quiet', details.filter(Boolean).join(' · ')),
      createElement('p.quiet', `${input} → ${job.output === '-' ? 'stdout' : job.output}`),
      job.error === null ? null : createElement('div.error', ...drawError(job.error)),
      notes.map((text) => createElement('p.note', text)));
}

function createReadMeter({bytes_done: done, bytes_total: total}) {
  return total > 0 ?
      createMeter(done, total, `${Math.floor(100 * done / total)}% of ${formatSize(total)}`) :
      '–';
}

function formatAttempts(stage, discarded) {
  const unsuccessful =
      Object.entries({failed: stage.failed_attempts, lost: stage.lost_attempts, discarded})
          .filter(([, number]) => number > 0)
          .map(([name, number]) => `${formatNumber(number)} ${name}`);
  return formatNumber(stage.attempts) +
      (unsuccessful.length > 0 ? ` (${unsuccessful.join(', ')})` : '');
}

function drawStages(job) {
  const discarded = job.timeline.filter((attempt) => attempt.discarded);
  const createStageRow = (stage, index) => createRow(
      index, stage.name, createTaskMeter(stage), createReadMeter(stage),
      stage.seconds > 0 && stage.bytes_done > 0 ?
          `${formatSize(stage.bytes_done / stage.seconds)}/s` :
          '–',
      formatDuration(stage.seconds),
      formatAttempts(stage, discarded.filter((attempt) => attempt.stage === index).length));
  return createElement(
      'div.stages',
      createTable(
          ['Stage', 'Tasks', 'Read', 'Rate', 'Time', 'Attempts'], job.stages.map(createStageRow)));
}

function createRunningRow(job, attempt) {
  const {group} = attempt;
  return createRow(
      attempt.attempt,
      [formatAttemptName(job, attempt), attempt.speculative ? ', speculative' : ''],
      [job.hosts[attempt.worker] ?? '', createElement('small', attempt.worker)],
      formatDuration(job.seconds - attempt.start),
      attempt.had_slot ? createReadMeter(attempt) : 'fetching',
      group ?
          [
            quoteText(group.key),
            createElement('small', `${formatCount(group.records, 'record')} read`)
          ] :
          '–',
      attempt.status || '–');
}

/** Draws the running attempts in a box of fixed height, so that the layout does not shift. */
function drawRunning(job) {
  if (job.ended) return null;
  const running = job.timeline.filter((attempt) => attempt.end === null)
                      .sort((a, b) => b.had_slot - a.had_slot || a.start - b.start);
  const summary = [
    formatLabelCounts(running.map(getOutcome)) || 'Nothing is running',
    running.length > MAX_RUNNING_ROWS && `The first ${MAX_RUNNING_ROWS} are listed`,
    job.waiting && `Waiting ${job.waiting}`
  ];
  const rows = running.slice(0, MAX_RUNNING_ROWS).map((attempt) => createRunningRow(job, attempt));
  return createElement(
      'div.tasks', createElement('p.quiet', `${summary.filter(Boolean).join('. ')}.`),
      rows.length === 0 ? null :
                          createTable(['Task', 'Worker', 'Time', 'Read', 'Key', 'Status'], rows));
}

function drawNumbers(numbers, format) {
  const createEntry = ([name, value]) =>
      createElement('div', createElement('dt', name), createElement('dd', format(value)));
  const entries = Object.entries(numbers);
  return entries.length === 0 ? null : createElement('dl', entries.map(createEntry));
}

/** `attempt` is the record's entry in the timeline, if it has one. */
function drawLog(record, attempt) {
  const number = record.number > 0 ? `, attempt ${record.number}` : '';
  return setKey(
      record.attempt,
      createElement(
          'article',
          createElement(
              'h3', `${record.task}${number}, on ${record.host} `,
              attempt ? createBadge(getOutcome(attempt)) : null),
          ...drawError(record.error),
          attempt?.group ?
              createElement('p.quiet', `Its last key was ${quoteText(attempt.group.key)}.`) :
              null,
          record.log === '' ? null : createElement('pre.log', record.log)));
}

/** Paginates the failed attempts, since there may be thousands. */
function createFailureSection(id) {
  let after = 0;
  const node = createSection('Failed and lost attempts', ({job, records}) => {
    if (records.length === 0 && after === 0) return null;
    const createPageButton = (text, to) => createButton(text, () => {
      after = to;
      node.update(job).then(() => node.scrollIntoView());
    });
    const findTimelineEntry = (record) =>
        job.timeline.find((each) => each.attempt === record.attempt);
    return createElement(
        'div', records.map((record) => drawLog(record, findTimelineEntry(record))),
        after === 0 ? null : createPageButton('First', 0),
        records.length < LOGS_PER_PAGE ? null : createPageButton('Next', records.at(-1).attempt));
  });
  node.update = async (job) =>
      node.show({job, records: await fetchJson(`jobs/${id}/logs?failed&after=${after}`)});
  return node;
}

export function createJobView(id) {
  const unknown = createSection('', drawUnknown);
  const sections = [
    createSection('', drawHeading),
    createSection('Stages', drawStages),
    createSection('Running tasks', drawRunning),
    createSection(
        'Attempts by worker', (job) => job.timeline.length === 0 ? null : drawTimeline(job)),
    createSection(
        'Partition sizes', (job) => job.partition_bytes.some(Boolean) ? drawPartitions(job) : null),
    createSection('Totals', (job) => drawNumbers(job.totals, String)),
    createSection('Counters', (job) => drawNumbers(job.counters, formatNumber)),
  ];
  const failures = createFailureSection(id);
  let ended = false;

  async function showJob() {
    const [job, workers] = await Promise.all([fetchJson(`jobs/${id}`), fetchJson('workers?all')]);
    unknown.hidden = true;
    for (const node of sections) node.show({...job, workers});
    await failures.update(job);
    ended = job.ended !== null;
  }

  async function update() {
    try {
      if (!ended) await showJob();
    } catch (error) {
      if (error.status !== 404) throw error;
      for (const node of [...sections, failures]) node.hidden = true;
      unknown.show(error.message);
    }
  }
  return {nodes: [unknown, ...sections, failures], update};
}
