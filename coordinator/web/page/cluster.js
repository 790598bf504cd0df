// The view of the whole cluster: its workers, and its jobs with a search.

import {fetchJson} from './api.js';
import {createBadge, createButton, createElement, createLink, createMeter, createRow, createSection, createTable, createTaskMeter, formatCount, formatDuration, formatLabelCounts, formatNumber, formatSize, patchElement} from './elements.js';

const DEFAULT_ENDED_JOB_LIMIT = 50;
const SILENT_SECONDS = 3;
const JOB_STATES = ['queued', 'running', 'succeeded', 'failed', 'cancelled'];

const isRemoved = (worker) => ['disconnected', 'lost', 'drained'].includes(worker.state);

const getHealth = (worker) =>
    !isRemoved(worker) && worker.silent_seconds >= SILENT_SECONDS ? 'silent' : worker.state;

/** Replaces a wildcard host in `address` with the host name of this page. */
const getReachableAddress = (address) =>
    address.replace(/^(0\.0\.0\.0|\[::\])(?=:)/, location.hostname);

function createHint(text, command, address) {
  // A shell reads the brackets of an IPv6 address as a pattern.
  const argument = address.startsWith('[') ? `'${address}'` : address;
  return createElement(
      'div', createElement('p.quiet', text),
      createElement('pre.hint', `${command} --coordinator ${argument}`));
}

function createWorkerRow(worker) {
  const name = [worker.host, createElement('small', worker.id)];
  const health = getHealth(worker);
  const lastHeartbeat =
      createElement('small', `last heard ${formatDuration(worker.silent_seconds)} ago`);
  if (isRemoved(worker))
    return createRow(
        worker.id, name, [createBadge(health), lastHeartbeat], '–', '–', worker.address);
  return createRow(
      worker.id, name, [createBadge(health), health === 'silent' ? lastHeartbeat : null],
      createMeter(worker.busy_slots, worker.slots, `${worker.busy_slots}/${worker.slots} busy`),
      `${formatSize(worker.scratch_used)} used, ${formatSize(worker.scratch_free)} free`,
      worker.address);
}

function drawWorkers({workers, address}) {
  const headings = ['Worker', 'Health', 'Slots', 'Scratch', 'Address'];
  const list = [
    createElement('p.quiet', formatLabelCounts(workers.map(getHealth))),
    createElement('div.workers', createTable(headings, workers.map(createWorkerRow)))
  ];
  const advice = createHint('No worker is connected. Start one with:', 'faro worker', address);
  return createElement(
      'div', workers.length > 0 ? list : null, workers.every(isRemoved) ? advice : null);
}

function drawProgress(job) {
  const stage = job.stages.find((each) => each.tasks.done < each.tasks.total);
  if (!stage || job.state === 'succeeded')
    return createMeter(1, 1, job.ended ? 'done' : 'publishing');
  const read = stage.bytes_total > 0 ?
      `${formatSize(stage.bytes_done)} of ${formatSize(stage.bytes_total)} read` :
      '';
  return [
    createTaskMeter(stage, `${stage.name} `),
    createElement('small.line', job.waiting ? `waiting ${job.waiting}` : read)
  ];
}

function createJobRow(job) {
  const submitted = new Date(job.submitted);
  return createRow(
      job.id, [createLink(`#${job.id}`, job.name), createElement('small', job.id)],
      createBadge(job.state), drawProgress(job),
      [job.input, createElement('small', formatSize(job.input_bytes))],
      [
        job.output === '-' ? 'stdout' : job.output,
        job.state === 'succeeded' ? createElement('small', formatSize(job.output_bytes)) : null
      ],
      formatDuration(job.seconds), [
        submitted.toLocaleTimeString(),
        createElement('small', `${submitted.toLocaleDateString()} ${job.user}`)
      ]);
}

function drawJobs(jobs) {
  const headings = ['Job', 'State', 'Progress', 'Input', 'Output', 'Time', 'Submitted'];
  return jobs.length === 0 ? createElement('p.quiet', 'No job matches.') :
                             createTable(headings, jobs.map(createJobRow));
}

function matchesSearch(job, search, state) {
  const text = [job.name, job.id, job.user, job.input, job.output].join(' ').toLowerCase();
  return (state === '' || job.state === state) &&
      search.toLowerCase().split(/\s+/).every((term) => text.includes(term));
}

/** Creates the controls only once, so that a refresh does not reset the user's input. */
function createJobsSection() {
  let jobs = [];
  let address = '';
  let endedJobLimit = DEFAULT_ENDED_JOB_LIMIT;
  const search = Object.assign(createElement('input'), {
    type: 'search',
    placeholder: 'Name, id, user or path',
    ariaLabel: 'Search the jobs',
    oninput: drawJobList
  });
  const options = [new Option('All states', ''), ...JOB_STATES.map((state) => new Option(state))];
  const state =
      Object.assign(createElement('select', options), {ariaLabel: 'State', onchange: drawJobList});
  const total = createElement('span.quiet');
  const controls = createElement('div.controls', search, state, total);
  const list = createElement('div.jobs');
  const older = createButton('Show older jobs', () => {
    endedJobLimit = Infinity;
    drawJobList();
  });
  const node = createElement('section', createElement('h2', 'Jobs'), controls, list, older);

  function drawJobList() {
    const found = jobs.filter((job) => matchesSearch(job, search.value, state.value)).reverse();
    const ended = found.filter((job) => job.ended);
    const visibleJobs = [...found.filter((job) => !job.ended), ...ended.slice(0, endedJobLimit)];
    const example = 'seq 5 | faro run secondary-sort - --output -';
    patchElement(list, [
      jobs.length > 0 ? drawJobs(visibleJobs) : createHint('No jobs yet. Try:', example, address)
    ]);
    total.textContent = `${formatNumber(visibleJobs.length)} of ${formatCount(jobs.length, 'job')}`;
    controls.hidden = jobs.length === 0;
    older.hidden = visibleJobs.length === found.length;
  }

  node.hidden = true;
  node.show = (data) => {
    ({jobs, address} = data);
    node.hidden = false;
    drawJobList();
  };
  return node;
}

export function createClusterView() {
  const nodes = [createSection('Workers', drawWorkers), createJobsSection()];
  async function update() {
    const [jobs, workers, cluster] =
        await Promise.all(['jobs', 'workers?all', 'cluster'].map(fetchJson));
    for (const node of nodes)
      node.show({jobs, workers, address: getReachableAddress(cluster.coordinator)});
  }
  return {nodes, update};
}
