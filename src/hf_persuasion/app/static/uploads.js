// The user's files. The browser holds on to each, so that it can send one again once the server has deleted it.

import { Problem, discard, upload } from "./server.js";
import { $ } from "./view.js";

const held = new Set();

export class Upload {
  constructor(file, name = file.name) {
    [this.file, this.name, this.sending] = [file, name, null];
  }

  token() {
    held.add(this);
    return (this.sending ??= this.#send().catch((problem) => {
      this.sending = null;
      throw problem;
    }));
  }

  release() {
    if (this.sent) discard(`uploads/${this.sent}`);
    else this.sending?.then((token) => discard(`uploads/${token}`), () => {});
    this.sending = this.sent = null;
    held.delete(this);
  }

  async #send() {
    const [name, { size }, { megabytes }] = [this.name, this.file, $("#table-file").dataset];
    if (size > megabytes * 1e6) throw new Problem({ message: `${name} is larger than ${megabytes} MB. Upload a part of it.` });
    // A copy, since a browser refuses to read a file that has been saved again.
    this.copy ??= await this.file.arrayBuffer().then((bytes) => new File([bytes], name), () => null);
    if (!this.copy) throw new Problem({ message: `${name} could not be read. Choose it again.` });
    return (this.sent = await upload(this.copy));
  }
}

const releaseAll = () => held.forEach((own) => own.release());
addEventListener("pagehide", releaseAll);

export async function withUploads(ask) {
  try {
    return await ask();
  } catch (problem) {
    if (problem.status !== 410) throw problem;
    releaseAll();
    return ask();
  }
}
