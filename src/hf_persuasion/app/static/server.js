// Calls to the server. Whatever goes wrong becomes a Problem, in words for the user.

export class Problem extends Error {
  constructor({ message, field = null }, status = 0) {
    super(message);
    this.field = field;
    this.status = status;
  }
}

const OFFLINE = "The server could not be reached. Nothing that you typed is lost: check your connection and try again.";
const SILENT = "The server is not answering. Nothing that you typed is lost: try again in a moment.";
const BROKEN = "Something went wrong on our side. Nothing that you typed is lost: try again.";
const TOO_LONG = "That text is far too long. Shorten it, or upload it as a table.";

const PATIENCE_MS = 30_000;
// A call about a file may start a process, and then send or read all of the file at as little as this rate.
const BYTES_PER_MS = 50;
let largestFile = 0;
const patienceWithFiles = () => 2 * PATIENCE_MS + Math.ceil(largestFile / BYTES_PER_MS);

async function call(path, options, read = (response) => response.json(), patience = patienceWithFiles()) {
  const signal = AbortSignal.timeout(patience);
  try {
    const response = await fetch(`app/${path}`, { ...options, signal });
    if (response.ok) return await read(response);
    const reply = await response.json().catch(() => ({}));
    const { status } = response;
    throw new Problem(reply.message ? reply : { message: status === 413 ? TOO_LONG : BROKEN }, status);
  } catch (error) {
    throw error instanceof Problem ? error : new Problem({ message: signal.aborted ? SILENT : OFFLINE });
  }
}

const json = (body) => ({ method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const get = (path) => call(path, {}, undefined, PATIENCE_MS);
export const download = (path) => call(path, {}, (response) => response.blob());
export const post = (path, body) => call(path, json(body));
// As `post`, for a question that no file slows down.
export const ask = (path, body) => call(path, json(body), undefined, PATIENCE_MS);
// The call outlives the page. If it fails, the server's own sweep does the work.
export const discard = (path) => call(path, { method: "DELETE", keepalive: true }).catch(() => {});

export function upload(file) {
  largestFile = Math.max(largestFile, file.size);
  return call(`uploads?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
}
