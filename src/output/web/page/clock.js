// The quiet-time clock. It shows what the daemon last said, and never counts on by itself.

import { byId, setText } from "./dom.js";
import { duration, plain } from "./words.js";

/** @import { Watch } from "./types.js" */

const HEADINGS = { animal: "ANIMAL", counting: "LISTENING", quiet: "QUIET", not_listening: "NOT LISTENING" };

/** @param {Watch | undefined} watch `undefined` if none is fresh */
export function drawClock(watch) {
  const isRehearsal = watch?.state === "quiet" && !watch.live;
  const heading = isRehearsal ? "QUIET, NOT LIVE" : watch ? HEADINGS[watch.state] : "UNKNOWN";
  document.body.dataset.state = isRehearsal ? "not_live" : (watch?.state ?? "unknown");
  document.title = `${heading} · odonto${watch?.live === false ? " (not live)" : ""}`;
  setText("state", heading);
  setText("quiet", watch ? duration(watch.quiet_s) : "unknown");
  setText("required", watch ? `of ${duration(watch.required_s)} quiet` : "");
  setText("claim", watch?.claim ?? "Nothing can be said of the sea until odonto answers.");
  setText("last-animal", watch ? sinceAnimal(watch) : "unknown");
  setText("reset", watch ? plain(watch.reset_by) : "unknown");
  /** @type {HTMLProgressElement} */ (byId("progress")).value = watch ? watch.quiet_s / watch.required_s : 0;
}

/** @param {Watch} watch */
function sinceAnimal({ last_animal_s, time_s, reset_by }) {
  if (last_animal_s === null) return "none in this run";
  // Without input, the run's time stands still.
  return `${reset_by === "no_input" ? "at least " : ""}${duration(time_s - last_animal_s)} ago`;
}
