// The scrolling spectrogram, with whistle contours drawn on it.

import { chosen, setText } from "./dom.js";
import { Plot, axis, timeAxis } from "./plot.js";

/** @import { Strip, Whistle } from "./types.js" */
/** @import { Run } from "./run.js" */

const SPAN_S = 15;
/** Columns in the ring that holds the picture: more than the span needs at any rate. */
const RING = 1200;
/** The level over each row's background that is drawn brightest. */
const RANGE_DB = 24;
/** The background is drawn this far above black, so that working input never looks like none. */
const LIFT_DB = 2;
/** How far a row's background moves in one column, once it has settled. */
const BACKGROUND_STEP_DB = 0.02;
/** Dark blue to white. It rises steadily in lightness, and leaves orange to the contours. */
const SHADES = [
  [8, 12, 22],
  [18, 40, 78],
  [30, 96, 156],
  [86, 180, 233],
  [205, 238, 252],
  [255, 255, 255],
];
const CONTOURS = { animal: "#ffb020", harmonic: "#ffb02088", interference: "#93a2b1" };

const PALETTE = Array.from({ length: 256 }, (_, index) => {
  const place = (index / 256) * (SHADES.length - 1);
  const [low, high] = SHADES.slice(Math.floor(place));
  return [...low.map((part, colour) => part + (high[colour] - part) * (place % 1)), 255];
});

export class Spectrogram {
  #ring = new OffscreenCanvas(RING, 1);
  #pen = /** @type {OffscreenCanvasRenderingContext2D} */ (this.#ring.getContext("2d"));
  #background = new Float32Array();
  #columnsSeen = 0;
  #nextColumn = 0;
  #from_s = 0;
  /** @type {Strip | undefined} */
  #latest;

  /** @param {Strip} strip */
  add(strip) {
    if (strip.rows !== this.#background.length) {
      this.#from_s = strip.first_column * strip.column_s;
      this.#ring.height = strip.rows;
      this.#background = new Float32Array(strip.rows);
    }
    if (strip.channel !== this.#latest?.channel) this.#columnsSeen = 0;
    this.#latest = strip;
    for (let lost = Math.max(this.#nextColumn, strip.first_column - RING); lost < strip.first_column; lost++) {
      this.#pen.clearRect(lost % RING, 0, 1, strip.rows);
    }
    const levels = Uint8Array.from(atob(strip.levels), (character) => character.charCodeAt(0));
    this.#nextColumn = strip.first_column;
    for (let start = 0; start < levels.length; start += strip.rows) {
      this.#pen.putImageData(this.#paint(levels.subarray(start, start + strip.rows)), this.#nextColumn++ % RING, 0);
    }
  }

  /** @param {Run} run */
  draw(run) {
    const top_hz = Math.min(chosen("top"), (run.start?.sample_rate_hz ?? 96_000) / 2);
    const step_hz = [1e3, 2e3, 5e3, 1e4, 2e4, 5e4].find((step) => top_hz / step <= 6) ?? 1e5;
    const value = axis(0, top_hz, step_hz, (hz) => String(hz / 1000));
    const plot = new Plot("spectrogram", {
      title: "Frequency, kHz",
      time: timeAxis(run, SPAN_S, 2),
      value,
      timeUnit: run.timeUnit,
    });
    if (this.#latest) this.#drawPicture(plot, this.#latest);
    plot.shadeUnknown(run);
    plot.shade(0, this.#from_s, plot.colours.muted, "no picture: the page was not open");
    for (const whistle of run.whistles) {
      if (whistle.time_s[whistle.time_s.length - 1] > plot.time.from) drawContour(plot, whistle);
    }
  }

  /**
   * Each row is shown against its own running median, so that no gain needs setting.
   * @param {Uint8Array} levels
   */
  #paint(levels) {
    if (this.#columnsSeen++ === 0) this.#background.set(levels);
    const step = Math.max(BACKGROUND_STEP_DB, 4 / this.#columnsSeen);
    const column = new ImageData(1, levels.length);
    levels.forEach((level, row) => {
      const excess = level - this.#background[row];
      // Digital silence says nothing of the background, which starts afresh after it.
      if (this.#background[row] === 0) this.#background[row] = level;
      else if (level > 0) this.#background[row] += step * Math.sign(excess);
      const shade = Math.min(255, Math.max(0, Math.round((255 * (excess + LIFT_DB)) / (RANGE_DB + LIFT_DB))));
      column.data.set(PALETTE[shade], 4 * (levels.length - 1 - row));
    });
    return column;
  }

  /**
   * @param {Plot} plot
   * @param {Strip} strip
   */
  #drawPicture(plot, { channel, column_s, rows, row_hz }) {
    setText(
      "spectrogram-note",
      `channel ${channel}, 0 to ${RANGE_DB} dB over its background; whistles are traced in orange`,
    );
    const [top, bottom] = [plot.y((rows - 0.5) * row_hz), plot.y(-0.5 * row_hz)];
    plot.pen.imageSmoothingQuality = "medium";
    for (let first = Math.max(0, this.#nextColumn - RING); first < this.#nextColumn;) {
      const count = Math.min(RING - (first % RING), this.#nextColumn - first);
      const [left, right] = [first, first + count].map((column) => Math.round(plot.x(column * column_s)));
      plot.pen.drawImage(this.#ring, first % RING, 0, count, rows, left, top, right - left, bottom - top);
      first += count;
    }
  }
}

/**
 * @param {Plot} plot
 * @param {Whistle} whistle
 */
function drawContour(plot, whistle) {
  const kind = whistle.interference ? "interference" : whistle.harmonic_of === null ? "animal" : "harmonic";
  Object.assign(plot.pen, { strokeStyle: CONTOURS[kind], lineWidth: 1.5, lineJoin: "round" });
  plot.pen.beginPath();
  whistle.time_s.forEach((time_s, index) => plot.pen.lineTo(plot.x(time_s), plot.y(whistle.freq_hz[index])));
  plot.pen.stroke();
}
