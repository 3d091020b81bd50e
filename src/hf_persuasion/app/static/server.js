// Calls to the server. Whatever goes wrong becomes a Problem, in words for the user.

export class Problem extends Error {
  constructor({ message, field = null }, status = 0) {
    super(message);
    this.field = field;
    this.status = status;
  }
}

const OFFLINE = "The server could not be reached. Nothing that you typed is lost: check your connection and try again.";
const BROKEN = "Something went wrong on our side. Nothing that you typed is lost: try again.";

async function call(path, options, read = (response) => response.json()) {
  try {
    const response = await fetch(`app/${path}`, options);
    if (response.ok) return await read(response);
    const reply = await response.json().catch(() => ({}));
    throw new Problem(reply.message ? reply : { message: BROKEN }, response.status);
  } catch (error) {
    throw error instanceof Problem ? error : new Problem({ message: OFFLINE });
  }
}

export const get = (path) => call(path);
export const download = (path) => call(path, {}, (response) => response.blob());
export const upload = (file) => call(`uploads?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
export const post = (path, body) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
// The call outlives the page. If it fails, the server's own sweep does the work.
export const discard = (path) => call(path, { method: "DELETE", keepalive: true }).catch(() => {});
