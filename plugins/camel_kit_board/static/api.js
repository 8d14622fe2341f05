// The client for the board's JSON API.

const token = new URLSearchParams(location.search).get("token");
const authorization = `Bearer ${token}`;
let responseCache = new Map();
let previousResponseCache = new Map();

export class ApiError extends Error {}

export class ConnectionError extends Error {}

function throwStoppedError() {
  throw new ConnectionError("The board has stopped. Run `camel-kit board` again, and open the address that it prints.");
}

async function sendRequest(path, options) {
  const headers = { authorization, ...options.headers };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(throwStoppedError);
  if (response.status === 401) throw new ConnectionError("The board was restarted. Open the new address that it printed.");
  if (response.ok || response.status === 304) return response;
  throw new ApiError(await response.text());
}

// Returns the identical object while the response's ETag is unchanged.
export async function getJson(path) {
  let cached = responseCache.get(path) ?? previousResponseCache.get(path);
  const response = await sendRequest(path, { headers: cached ? { "if-none-match": cached.tag } : {} });
  if (response.status !== 304) cached = { tag: response.headers.get("etag"), content: await response.json().catch(throwStoppedError) };
  responseCache.set(path, cached);
  return cached.content;
}

export function evictUnusedResponses() {
  [previousResponseCache, responseCache] = [responseCache, new Map()];
}

// An image or a link cannot send a header, so the token is in the URL.
export const getEvidenceFileUrl = (runId, path) =>
  `/api/runs/${runId}/files/${path.split("/").map(encodeURIComponent).join("/")}?token=${encodeURIComponent(token)}`;

export const postJson = (path, fields) =>
  sendRequest(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(fields) });
