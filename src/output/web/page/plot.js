// A canvas with time along it and one labelled axis up it.

import { byId, theme } from "./dom.js";
import { timeOfDay } from "./words.js";

/** @import { Axis } from "./types.js" */
/** @import { Run } from "./run.js" */

const MARGIN = { left: 62, right: 8, top: 7, bottom: 7 };
const TIME_LABELS_HEIGHT = 14;

/**
 * An axis with a gridline at every multiple of `step`.
 * @param {number} from the value at the bottom
 * @param {number} to the value at the top
 * @param {number} step
 * @param {(value: number) => string} label
 * @returns {Axis}
 */
export function axis(from, to, step, label) {
  const first = Math.ceil(Math.min(from, to) / step);
  const length = Math.floor(Math.max(from, to) / step) - first + 1;
  return {
    from,
    to,
    ticks: Array.from({ length }, (_, index) => [(first + index) * step, label((first + index) * step)]),
  };
}

/**
 * The last `span_s` of the run, with gridlines on round times of day.
 * @param {Run} run
 * @param {number} span_s
 * @param {number} step_s
 * @returns {Axis}
 */
export function timeAxis(run, span_s, step_s) {
  const zero_s = run.zeroUtc / 1000;
  const { ticks } = axis(zero_s + run.now_s - span_s, zero_s + run.now_s, step_s, (utc_s) => timeOfDay(1000 * utc_s));
  const known = ticks.filter(([utc_s]) => utc_s >= 0);
  return { from: run.now_s - span_s, to: run.now_s, ticks: known.map(([utc_s, label]) => [utc_s - zero_s, label]) };
}

/** One drawing of a plot. Making it clears the canvas and draws the axes; later marks are clipped to them. */
export class Plot {
  /**
   * @param {string} id the canvas
   * @param {{ title: string, time: Axis, value: Axis, timeUnit?: string }} layout
   */
  constructor(id, { title, time, value, timeUnit = "" }) {
    const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
    const { clientWidth, clientHeight } = canvas;
    const [width, height] = [clientWidth, clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.colours = theme();
    this.time = time;
    this.value = value;
    this.left = MARGIN.left;
    this.top = MARGIN.top;
    this.width = clientWidth - MARGIN.left - MARGIN.right;
    this.height = clientHeight - MARGIN.top - MARGIN.bottom - (timeUnit ? TIME_LABELS_HEIGHT : 0);

    this.pen.reset();
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.#drawGrid();
    this.#drawLabels(title, timeUnit);
    this.pen.rect(this.left, this.top, this.width, this.height);
    this.pen.clip();
  }

  /** @param {number} time_s */
  x(time_s) {
    return this.left + (this.width * (time_s - this.time.from)) / (this.time.to - this.time.from);
  }

  /** @param {number} value */
  y(value) {
    return this.top + (this.height * (this.value.to - value)) / (this.value.to - this.value.from);
  }

  /**
   * Tints a stretch of time, and names it if there is room.
   * @param {number} from_s
   * @param {number} to_s
   * @param {string} colour
   */
  shade(from_s, to_s, colour, name = "") {
    if (to_s < this.time.from) return;
    const left = this.x(Math.max(from_s, this.time.from));
    const width = Math.max(2, this.x(to_s) - left);
    Object.assign(this.pen, { fillStyle: colour, globalAlpha: 0.13, textAlign: "center" });
    this.pen.fillRect(left, this.top, width, this.height);
    this.pen.globalAlpha = 1;
    if (this.pen.measureText(name).width < width) this.pen.fillText(name, left + width / 2, this.top + this.height / 2);
  }

  /**
   * Marks the time of which the page knows nothing, so that it is not taken for an empty sea.
   * @param {Run} run
   */
  shadeUnknown(run) {
    this.shade(
      -Infinity,
      run.completeFrom_s,
      this.colours.muted,
      run.completeFrom_s > 0 ? "no longer held" : "before this run",
    );
    for (const gap of run.gaps.filter(({ start_s }) => start_s >= 0)) {
      this.shade(gap.start_s, gap.start_s + gap.duration_s, this.colours.fault, "gap");
    }
  }

  #drawGrid() {
    this.pen.fillStyle = this.colours.line;
    for (const [value] of this.value.ticks) this.pen.fillRect(this.left, Math.round(this.y(value)), this.width, 1);
    for (const [time_s] of this.time.ticks) this.pen.fillRect(Math.round(this.x(time_s)), this.top, 1, this.height);
    this.pen.strokeStyle = this.colours.line;
    this.pen.strokeRect(this.left - 0.5, this.top + 0.5, this.width + 1, this.height);
  }

  /**
   * @param {string} title
   * @param {string} timeUnit if empty, times are not labelled
   */
  #drawLabels(title, timeUnit) {
    const { pen } = this;
    const under = this.top + this.height + 13;
    Object.assign(pen, { fillStyle: this.colours.muted, textAlign: "right" });
    for (const [value, label] of this.value.ticks) pen.fillText(label, this.left - 6, this.y(value));
    pen.textAlign = "center";
    if (timeUnit) {
      pen.fillText(timeUnit, 18, under);
      const fitting = this.time.ticks.filter(([time_s]) => this.x(time_s) < this.left + this.width - 20);
      for (const [time_s, label] of fitting) pen.fillText(label, this.x(time_s), under);
    }
    pen.save();
    pen.translate(8, this.top + this.height / 2);
    pen.rotate(-Math.PI / 2);
    pen.fillStyle = this.colours.text;
    pen.fillText(title, 0, 0, this.height + MARGIN.top + MARGIN.bottom);
    pen.restore();
  }
}
