// The alarm: a flashing frame and a repeated tone, from when an animal comes or listening stops until it is acknowledged.

import { byId, setText } from "./dom.js";

const REPEAT_MS = 2000;
const NOTE_S = 0.18;
/** Rising notes for an animal, and falling ones for a fault. */
const NOTES_HZ = { animal: [880, 1175, 1568], fault: [523, 392] };
/** A cause that has been away this long is news again. */
const REARM_MS = 30_000;

/** @typedef {keyof typeof NOTES_HZ} Cause */

export class Alarm {
  /** @type {AudioContext | undefined} */
  #speaker;
  /** @type {Cause | undefined} */
  #ringing;
  #lastSeen = { animal: -Infinity, fault: -Infinity };
  #lastRung = -Infinity;

  constructor() {
    byId("sound").onclick = () => this.#toggleSound();
    byId("acknowledge").onclick = () => this.#ring(undefined);
  }

  /**
   * To be called about once a second with what is wrong now, if anything.
   * @param {Cause | undefined} cause
   */
  update(cause) {
    const now = performance.now();
    if (cause) {
      if (now - this.#lastSeen[cause] > REARM_MS) this.#ring(cause);
      this.#lastSeen[cause] = now;
    } else if (this.#ringing === "fault") {
      // A fault that has passed needs no answer, and the next one is news. An animal always needs one.
      this.#lastSeen.fault = -Infinity;
      this.#ring(undefined);
    }
    if (this.#ringing && now - this.#lastRung >= REPEAT_MS) {
      this.#lastRung = now;
      this.#play(NOTES_HZ[this.#ringing]);
    }
  }

  /** @param {Cause | undefined} cause */
  #ring(cause) {
    if (cause === "fault" && this.#ringing === "animal") return;
    this.#ringing = cause;
    document.body.classList.toggle("alarm", cause !== undefined);
    document.body.style.setProperty("--alarm", `var(--${cause ?? "fault"})`);
    byId("acknowledge").hidden = cause === undefined;
  }

  /** Browsers allow sound only after a click, so it starts off. Turning it on plays it, to prove the speaker. */
  #toggleSound() {
    this.#speaker?.close();
    this.#speaker = this.#speaker ? undefined : new AudioContext();
    byId("sound").ariaPressed = String(this.#speaker !== undefined);
    setText("sound", this.#speaker ? "Alarm sound is on" : "Alarm is silent: turn on");
    this.#play(NOTES_HZ.animal);
  }

  /** @param {number[]} notes_hz */
  #play(notes_hz) {
    const speaker = this.#speaker;
    if (!speaker) return;
    notes_hz.forEach((frequency, index) => {
      const note = new OscillatorNode(speaker, { frequency, type: "triangle" });
      note.connect(new GainNode(speaker, { gain: 0.5 })).connect(speaker.destination);
      note.start(speaker.currentTime + index * NOTE_S);
      note.stop(speaker.currentTime + (index + 0.8) * NOTE_S);
    });
  }
}
