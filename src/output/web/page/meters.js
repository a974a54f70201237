// A peak meter for each input channel. It jumps at once and falls slowly, so that a tap cannot be missed.

import { byId, element } from "./dom.js";
import { signed } from "./words.js";

/** @import { Health, Strip } from "./types.js" */

const FLOOR_DBFS = -90;
const FALL_DB_PER_S = 25;
const CLIP_HOLD_S = 2;

export class Meters {
  /** @type {{ level_dbfs: number, isLive: boolean, clipped_s: number }[]} */
  #channels = [];
  #time_s = 0;

  /** @param {Strip} strip */
  add({ peak_dbfs, end_s }) {
    const fall_db = FALL_DB_PER_S * Math.abs(end_s - this.#time_s);
    this.#time_s = end_s;
    this.#channels = peak_dbfs.map((peak, index) => {
      const { level_dbfs, clipped_s } = this.#channels[index] ?? { level_dbfs: -Infinity, clipped_s: -Infinity };
      return {
        level_dbfs: Math.max(peak ?? -Infinity, level_dbfs - fall_db),
        isLive: peak !== null,
        clipped_s: peak !== null && peak >= 0 ? end_s : clipped_s,
      };
    });
  }

  /** @param {Health | undefined} health */
  draw(health) {
    const hasInput = health?.channels.length !== 0;
    const meters = this.#channels.map(({ level_dbfs, isLive, clipped_s }, index) => {
      const isUsed = health?.channels[index]?.used ?? true;
      const fault = !hasInput ? "NONE" : !isLive ? "DEAD" : this.#time_s - clipped_s < CLIP_HOLD_S ? "CLIP" : "";
      const bar = element("div");
      bar.style.setProperty("--fill", `${hasInput ? Math.max(0, 100 * (1 - level_dbfs / FLOOR_DBFS)) : 0}%`);
      const reading = element("span", [isUsed ? fault || signed(level_dbfs) : "unused"]);
      return element(
        "div",
        [element("span", [`ch ${index}`]), bar, reading],
        `meter ${isUsed ? fault && "fault" : "unused"}`,
      );
    });
    byId("meters").replaceChildren(...meters);
  }
}
