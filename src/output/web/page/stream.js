// A stream of server-sent events that reconnects by itself, also when it only falls silent.

const SILENCE_MS = 5000;
const RETRY_MS = 1000;

/** @template Message */
export class Stream {
  /** @type {EventSource | undefined} */
  #source;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #path;
  #onMessage;

  /**
   * @param {string} path
   * @param {(message: Message) => void} onMessage
   */
  constructor(path, onMessage) {
    this.#path = path;
    this.#onMessage = onMessage;
  }

  open() {
    this.close();
    this.#source = new EventSource(this.#path);
    this.#source.onerror = () => {
      this.close();
      this.#reopenAfter(RETRY_MS);
    };
    this.#source.onmessage = ({ data }) => {
      this.#reopenAfter(SILENCE_MS);
      this.#onMessage(JSON.parse(data));
    };
    this.#reopenAfter(SILENCE_MS);
  }

  close() {
    clearTimeout(this.#timer);
    this.#source?.close();
  }

  /** @param {number} milliseconds */
  #reopenAfter(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.open(), milliseconds);
  }
}
