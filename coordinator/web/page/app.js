// Shows the cluster view, or at #JOB a job view. Refreshes the view, and warns when it is stale.

import {isNetworkError} from './api.js';
import {createClusterView} from './cluster.js';
import {createJobView} from './job.js';

const REFRESH_MS = 1000;
const STALE_TIMEOUT_MS = 3000;

// Retained while a job view is shown, so that Back restores the search, rows and scroll position.
const cluster = createClusterView();
let visit = null;

function setWarning(text) {
  const banner = document.getElementById('trouble');
  if (banner.textContent !== text) banner.textContent = text;
  document.body.classList.toggle('stale', text !== '');
}

function formatNoResponseWarning(view) {
  const age = view.updated ? ` This is how it was at ${view.updated.toLocaleTimeString()}.` : '';
  return `The coordinator does not answer.${age}`;
}

/** Refreshes the view every REFRESH_MS while `ownVisit` is the current visit. */
async function pollView(ownVisit) {
  if (ownVisit !== visit) return;
  const warnIfCurrent = (text) => ownVisit === visit && setWarning(text);
  // A suspended coordinator accepts connections but never responds.
  const watchdog =
      setTimeout(() => warnIfCurrent(formatNoResponseWarning(ownVisit.view)), STALE_TIMEOUT_MS);
  try {
    await ownVisit.view.update();
    ownVisit.view.updated = new Date();
    warnIfCurrent('');
  } catch (error) {
    warnIfCurrent(isNetworkError(error) ? formatNoResponseWarning(ownVisit.view) : error.message);
  }
  clearTimeout(watchdog);
  setTimeout(pollView, REFRESH_MS, ownVisit);
}

function showRoute() {
  if (visit) visit.view.savedPosition = {top: scrollY, focused: document.activeElement};
  const id = location.hash.slice(1);
  const view = id === '' ? cluster : createJobView(encodeURIComponent(id));
  document.title = id === '' ? 'Faro' : `${id} · Faro`;
  document.querySelector('main').replaceChildren(...view.nodes);
  view.savedPosition?.focused.focus({preventScroll: true});
  scrollTo(0, view.savedPosition?.top ?? 0);
  visit = {view};
  pollView(visit);
}

history.scrollRestoration = 'manual';
addEventListener('hashchange', showRoute);
showRoute();
