// Bearing, amplitude and interval against time, one colour a train.

import { chosen } from "./dom.js";
import { Plot, axis, timeAxis } from "./plot.js";
import { signed } from "./words.js";

/** @import { Axis, Click, Start, Train } from "./types.js" */
/** @import { Run } from "./run.js" */

const DOT = 3;
/** Ahead is at the top, so an animal that the ship passes sinks down the plot. */
const BEARING = axis(180, 0, 30, (degrees) => `${degrees}°`);
/** In powers of ten. */
const INTERVAL = axis(0, 3.5, 1, (power) => String(10 ** power));

/** @param {Run} run */
export function drawTracks(run) {
  const span_s = chosen("span");
  const time = timeAxis(run, span_s, [10, 60].find((step_s) => span_s / step_s <= 8) ?? 300);

  const bearing = new Plot("bearing", { title: "Bearing from ahead", time, value: BEARING });
  drawWhistles(bearing, run, span_s > 60 ? 2.5 : 4);
  drawTrains(bearing, run, (click) => click.bearing_deg);
  drawBuzzMarks(bearing, run);
  if (run.start && !hasGeometry(run.start)) {
    bearing.shade(0, run.now_s, bearing.colours.muted, "no bearings: they need two channels and --spacing");
  }

  const title = run.isCalibrated ? "dB re 1 µPa" : "Peak, dBFS";
  drawTrains(new Plot("amplitude", { title, time, value: levelAxis(run, time) }), run, (click) => click.level_db);

  const interval = new Plot("interval", { title: "Interval, ms", time, value: INTERVAL, timeUnit: run.timeUnit });
  drawTrains(interval, run, (click) => (click.interval_ms ? Math.log10(click.interval_ms) : null));
}

/** @param {Start} start */
function hasGeometry({ channels, config: { array } }) {
  return channels > 1 && Boolean(array.spacing_m || array.positions_m.length || array.groups.length);
}

/**
 * Holds every click in view, between multiples of 10 dB.
 * @param {Run} run
 * @param {Axis} time
 */
function levelAxis(run, time) {
  let [lowest, highest] = [Infinity, -Infinity];
  for (const { clicks } of run.trains.values()) {
    for (const { time_s, level_db } of clicks) {
      if (time_s < time.from) continue;
      lowest = Math.min(lowest, level_db);
      highest = Math.max(highest, level_db);
    }
  }
  if (lowest > highest) [lowest, highest] = run.isCalibrated ? [110, 170] : [-60, 0];
  const top = 10 * Math.ceil((highest + 2) / 10);
  const bottom = Math.min(top - 40, 10 * Math.floor(lowest / 10));
  return axis(bottom, top, top - bottom > 70 ? 40 : 20, signed);
}

/**
 * @param {Plot} plot
 * @param {Run} run
 * @param {(click: Click) => number | null} valueOf
 */
function drawTrains(plot, run, valueOf) {
  plot.shadeUnknown(run);
  for (const buzz of run.buzzes) {
    const train = run.trains.get(buzz.train);
    if (train) plot.shade(buzz.start_s, buzz.end_s, plot.colours.ofTrain(train));
  }
  const isAnimal = (/** @type {Train} */ train) => Number(!train.latest.interference);
  // Animals go on top.
  for (const train of [...run.trains.values()].sort((a, b) => isAnimal(a) - isAnimal(b))) {
    if (train.clicks[train.clicks.length - 1].time_s < plot.time.from) continue;
    plot.pen.fillStyle = plot.colours.ofTrain(train);
    let [lastX, lastY] = [-DOT, -DOT];
    for (const click of train.clicks) {
      const value = valueOf(click);
      if (value === null || click.time_s < plot.time.from) continue;
      const x = Math.round(plot.x(click.time_s));
      const y = Math.round(plot.y(value));
      // A dot that the last one all but covers is not worth its time.
      if (x - lastX < DOT - 1 && Math.abs(y - lastY) < DOT) continue;
      plot.pen.fillRect(x - 1, y - 1, DOT, DOT);
      [lastX, lastY] = [x, y];
    }
  }
}

/**
 * @param {Plot} plot
 * @param {Run} run
 * @param {number} radius
 */
function drawWhistles(plot, run, radius) {
  for (const { time_s, bearing_deg, harmonic_of, interference } of run.whistles) {
    if (bearing_deg === null || harmonic_of !== null || time_s[0] < plot.time.from) continue;
    plot.pen.strokeStyle = interference ? plot.colours.muted : plot.colours.text;
    outline(plot, plot.x(time_s[0]), plot.y(bearing_deg), [
      [0, -radius],
      [radius, 0],
      [0, radius],
      [-radius, 0],
    ]);
    plot.pen.stroke();
  }
}

/**
 * Points at each buzz from above: at its bearing if it has one, or else from the top.
 * @param {Plot} plot
 * @param {Run} run
 */
function drawBuzzMarks(plot, run) {
  for (const { train: id, start_s, end_s } of run.buzzes) {
    const train = run.trains.get(id);
    if (!train || end_s < plot.time.from) continue;
    const bearing_deg = train.clicks.find((click) => click.time_s >= start_s)?.bearing_deg ?? 0;
    plot.pen.fillStyle = plot.colours.ofTrain(train);
    const tip = Math.max(plot.top + 9, plot.y(bearing_deg) - 4);
    outline(plot, plot.x((start_s + end_s) / 2), tip, [
      [0, 0],
      [-5, -8],
      [5, -8],
    ]);
    plot.pen.fill();
  }
}

/**
 * @param {Plot} plot
 * @param {number} x
 * @param {number} y
 * @param {number[][]} corners relative to `x` and `y`
 */
function outline({ pen }, x, y, corners) {
  pen.beginPath();
  for (const [right, down] of corners) pen.lineTo(x + right, y + down);
  pen.closePath();
}
