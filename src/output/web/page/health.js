// The header, and the panel of budget, lag and faults.

import { byId, element, setText } from "./dom.js";
import { coordinate, signed, timeOfDay } from "./words.js";

/** @import { Health, Start } from "./types.js" */

/**
 * @param {Start | undefined} start
 * @param {boolean} isConnected
 */
export function drawSource(start, isConnected) {
  const isLive = isConnected && start?.live === true;
  byId("liveness").classList.toggle("live", isLive);
  setText("liveness", isLive ? "LIVE" : isConnected ? "NOT LIVE: recording or demo" : "NOT CONNECTED");
  if (start) setText("source", `${start.channels} × ${start.sample_rate_hz / 1000} kHz from ${start.source}`);
}

/**
 * @param {Health} health
 * @param {Start | undefined} start
 */
export function drawHealth(health, start) {
  setText("utc", health.utc ? `${timeOfDay(Date.parse(health.utc))} UTC` : "time unknown");
  setText("position", describePosition(health.position));
  const share = Math.ceil((100 * health.frame_us.p99) / health.budget_us);
  setText("budget", `${share}% used (p99), ${health.frames_over_budget} frames over`);
  setText("lag", `${Math.round(health.lag_ms)} ms`);
  const level = (/** @type {number | null} */ dbfs) => (dbfs === null ? "none" : signed(dbfs));
  setText("noise", `whistle ${level(health.whistle_noise_dbfs)}, click ${level(health.click_noise_dbfs)} dBFS`);
  byId("faults").replaceChildren(
    ...health.faults.map((fault) => element("li", [fault.detail])),
    ...(start?.cannot_hear ?? []).map((limit) => element("li", [`cannot hear ${limit}`], "limit")),
  );
}

/** @param {Health["position"]} position */
function describePosition(position) {
  if (!position) return "no GPS fix";
  const course =
    position.course_deg === null ? "" : `, course ${String(Math.round(position.course_deg)).padStart(3, "0")}°`;
  return `${coordinate(position.latitude_deg, "NS")} ${coordinate(position.longitude_deg, "EW")}${course}`;
}
