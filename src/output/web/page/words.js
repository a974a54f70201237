// How times, names and angles are written.

/** @type {Record<string, string>} */
const NAMES = { delphinid: "dolphin", narrowband_hf: "porpoise/Kogia", unknown: "unclassified" };

/**
 * A name from an event, such as `sperm_whale`, in plain words.
 * @param {string} name
 */
export const plain = (name) => NAMES[name] ?? name.replaceAll("_", " ");

/**
 * `m:ss` or `h:mm:ss`, rounded down.
 * @param {number} seconds
 */
export function duration(seconds) {
  const whole = Math.floor(Math.max(0, seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (/** @type {number} */ part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/**
 * `hh:mm:ss` in UTC.
 * @param {number} milliseconds since 1970
 */
export const timeOfDay = (milliseconds) => new Date(milliseconds).toISOString().slice(11, 19);

/**
 * A whole number, with a true minus sign.
 * @param {number} value
 */
export const signed = (value) => String(Math.round(value)).replace("-", "−");

/**
 * Degrees and decimal minutes, as on the bridge.
 * @param {number} degrees
 * @param {"NS" | "EW"} sides
 */
export function coordinate(degrees, sides) {
  const minutes = Math.round(Math.abs(degrees) * 60_000) / 1000;
  return `${Math.floor(minutes / 60)}°${(minutes % 60).toFixed(3).padStart(6, "0")}′${sides[Number(degrees < 0)]}`;
}
