// Joins the two streams to the panels, and decides when each is drawn.

import { Alarm } from "./alarm.js";
import { drawClock } from "./clock.js";
import { drawDetections } from "./detections.js";
import { byId } from "./dom.js";
import { drawHealth, drawSource } from "./health.js";
import { Meters } from "./meters.js";
import { Run } from "./run.js";
import { Spectrogram } from "./spectrogram.js";
import { Stream } from "./stream.js";
import { drawTracks } from "./tracks.js";

/** @import { Health, Message, Strip, Watch } from "./types.js" */

/** A `watch` comes every second. After this long without one, the state is unknown. */
const STALE_MS = 3000;
const TRACKS_EVERY_MS = 500;

let run = new Run();
let spectrogram = new Spectrogram();
let meters = new Meters();
/** @type {Health | undefined} */
let health;
/** @type {Watch | undefined} */
let watch;
// The wall clock, unlike performance.now(), runs on while a laptop sleeps.
let watchCame = Date.now();
let isFrameDue = false;
const alarm = new Alarm();

const events = new Stream("events", (/** @type {Message} */ message) => {
  if (message.type === "start") begin(message.run !== run.start?.run);
  run.add(message);
  if (message.type === "health") {
    health = message;
    drawHealth(health, run.start);
    requestFrame();
  } else if (message.type === "watch") {
    [watch, watchCame] = [message, Date.now()];
    // In a hidden tab, intervals may slow to one a minute, but a fresh timeout does not.
    setTimeout(drawState, STALE_MS + 100);
    drawState();
  }
});

const sound = new Stream("sound", (/** @type {Strip} */ strip) => {
  run.advance(strip.end_s);
  spectrogram.add(strip);
  meters.add(strip);
  requestFrame();
});

/**
 * Every connection begins with `start`, and then fills in the detections.
 * @param {boolean} isNewRun
 */
function begin(isNewRun) {
  run = new Run();
  if (!isNewRun) return;
  [spectrogram, meters, health, watch] = [new Spectrogram(), new Meters(), undefined, undefined];
  followVisibility();
}

function drawState() {
  const isStale = Math.abs(Date.now() - watchCame) > STALE_MS;
  if (isStale) watch = undefined;
  document.body.classList.toggle("disconnected", isStale);
  drawClock(watch);
  drawSource(run.start, !isStale && run.start !== undefined);
  const isDeaf = isStale || (watch?.state === "not_listening" && watch.reset_by !== "start");
  alarm.update(watch?.state === "animal" ? "animal" : isDeaf ? "fault" : undefined);
}

function requestFrame() {
  if (isFrameDue) return;
  isFrameDue = true;
  requestAnimationFrame(() => {
    isFrameDue = false;
    spectrogram.draw(run);
    meters.draw(health);
  });
}

function drawSlowPanels() {
  drawState();
  if (document.hidden) return;
  drawTracks(run);
  drawDetections(run);
  requestFrame();
}

/** A hidden page keeps its alarm, and spares the daemon the spectrogram. */
function followVisibility() {
  if (document.hidden) sound.close();
  else sound.open();
}

byId("daylight").onclick = () => {
  byId("daylight").ariaPressed = String(document.documentElement.classList.toggle("daylight"));
  drawSlowPanels();
};
addEventListener("change", drawSlowPanels);
addEventListener("resize", drawSlowPanels);
document.addEventListener("visibilitychange", followVisibility);
setInterval(drawSlowPanels, TRACKS_EVERY_MS);
events.open();
