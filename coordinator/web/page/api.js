// The client of the coordinator's JSON API.

// Without a timeout, a request on a dead connection would hang for minutes.
const REQUEST_TIMEOUT_MS = 30000;

/** Fetches api/`path`. On an HTTP error, throws an Error with the response text and `status`. */
export async function fetchJson(path) {
  // The page's URL may contain a password, which fetch rejects.
  const baseUrl = location.origin + location.pathname.replace(/[^/]*$/, '');
  const response =
      await fetch(`${baseUrl}api/${path}`, {signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS)});
  const text = await response.text();
  if (!response.ok) throw Object.assign(new Error(text.trim()), {status: response.status});
  const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  return JSON.parse(
      text, (_, value, context) => isRounded(value) && context ? BigInt(context.source) : value);
}

export const isNetworkError = (error) =>
    error instanceof TypeError || ['TimeoutError', 'AbortError'].includes(error.name);
