// The list of the latest detections.

import { byId, element, theme } from "./dom.js";
import { plain, timeOfDay } from "./words.js";

/** @import { Buzz, ClickTrain, Whistle } from "./types.js" */
/** @import { Run } from "./run.js" */
/** @typedef {{ time_s: number, mark: string, colour: string, what: string, event: Whistle | ClickTrain | Buzz }} Entry */

const ROWS = 24;

/** @param {Run} run */
export function drawDetections(run) {
  const latest = entries(run)
    .sort((a, b) => b.time_s - a.time_s)
    .slice(0, ROWS);
  byId("detections").replaceChildren(...latest.map((entry) => row(run, entry)));
}

/**
 * @param {Run} run
 * @returns {Entry[]}
 */
function entries(run) {
  const colours = theme();
  const whistles = run.whistles
    .filter((whistle) => whistle.harmonic_of === null)
    .slice(-ROWS)
    .map((event) => {
      const [low, high] = [Math.min, Math.max].map((pick) => Math.round(pick(...event.freq_hz) / 1000));
      const what = `whistle, ${low === high ? low : `${low}–${high}`} kHz`;
      return { time_s: event.time_s[0], mark: "◇", colour: "", what, event };
    });
  const trains = [...run.trains.values()].map((train) => {
    const { latest: event, clicks } = train;
    const what = `${plain(event.class)} clicks`;
    return { time_s: clicks[clicks.length - 1].time_s, mark: "●", colour: colours.ofTrain(train), what, event };
  });
  const buzzes = run.buzzes.slice(-ROWS).map((event) => {
    const train = run.trains.get(event.train);
    const what = `${plain(event.class)} buzz`;
    return { time_s: event.start_s, mark: "▼", colour: train ? colours.ofTrain(train) : "", what, event };
  });
  return [...whistles, ...trains, ...buzzes];
}

/**
 * @param {Run} run
 * @param {Entry} entry
 */
function row(run, { time_s, mark, colour, what, event }) {
  const name = [event.group, event.interference ?? what].filter(Boolean).join(": ");
  const cells = [timeOfDay(run.zeroUtc + 1000 * time_s), mark, name, bearing(event)].map((text) =>
    element("td", [text]),
  );
  cells[1].style.color = colour;
  return element("tr", cells, event.interference ? "interference" : "");
}

/** @param {Entry["event"]} event */
function bearing(event) {
  if (event.type === "buzz" || event.bearing_deg === null) return "";
  const error = event.bearing_error_deg === null ? "" : ` ±${Math.ceil(event.bearing_error_deg)}`;
  return `${Math.round(event.bearing_deg)}°${error}`;
}
