// What the page knows of the run: its recent detections, bounded in age and in number.

/** @import { Buzz, ClickTrain, Gap, Message, Revision, Start, Train, Whistle } from "./types.js" */

const KEEP_S = 1800;
/** Past this many clicks and contour points, the oldest go early. */
const MOST_POINTS = 150_000;

export class Run {
  /** @type {Start | undefined} */
  start;
  now_s = 0;
  /** The UTC of second 0, in milliseconds. If that is unknown it is 0, and times count from the start. */
  zeroUtc = 0;
  /** Detections before this time may be missing from the page. */
  completeFrom_s = 0;
  isCalibrated = false;
  /** @type {Map<number, Train>} */
  trains = new Map();
  /** @type {Whistle[]} */
  whistles = [];
  /** @type {Buzz[]} */
  buzzes = [];
  /** @type {Gap[]} */
  gaps = [];
  #trainsSeen = 0;

  /** @param {Message} message */
  add(message) {
    switch (message.type) {
      case "start":
        this.start = message;
        this.zeroUtc = Date.parse(message.utc ?? "") || 0;
        break;
      case "health":
        this.advance(message.time_s);
        if (this.start?.live) this.zeroUtc = Date.parse(message.heard_utc) - 1000 * message.time_s;
        this.#forget();
        break;
      case "history":
        this.completeFrom_s = message.complete_from_s;
        break;
      case "whistle":
        this.whistles.push(message);
        break;
      case "click_train":
        this.#extendTrain(message);
        break;
      case "buzz":
        this.buzzes.push(message);
        break;
      case "gap":
        this.gaps.push(message);
        break;
      case "revision":
        this.#revise(message);
        break;
    }
  }

  get timeUnit() {
    return this.zeroUtc === 0 ? "h:m:s" : "UTC";
  }

  /** @param {number} time_s */
  advance(time_s) {
    this.now_s = Math.max(this.now_s, time_s);
  }

  /** @param {ClickTrain} piece */
  #extendTrain(piece) {
    const train = this.trains.get(piece.id) ?? { latest: piece, number: this.#trainsSeen++, clicks: [] };
    const levels = piece.click_level_db_re_1upa ?? piece.click_level_dbfs;
    this.isCalibrated ||= piece.click_level_db_re_1upa !== null;
    piece.click_time_s.forEach((time_s, index) => {
      const previous = train.clicks.at(-1);
      const interval_ms = previous ? 1000 * (time_s - previous.time_s) : null;
      train.clicks.push({
        time_s,
        interval_ms,
        level_db: levels[index],
        bearing_deg: piece.click_bearing_deg[index] ?? null,
      });
    });
    // A last piece may hold only a judgement.
    const { bearing_deg, bearing_error_deg } = piece.bearing_deg === null ? train.latest : piece;
    train.latest = { ...piece, bearing_deg, bearing_error_deg };
    if (train.clicks.length > 0) this.trains.set(piece.id, train);
  }

  /** @param {Revision} revision */
  #revise({ id, interference, harmonic_of }) {
    const isRevised = (/** @type {{ id: number }} */ event) => event.id === id;
    const revised = this.trains.get(id)?.latest ?? this.whistles.findLast(isRevised) ?? this.buzzes.findLast(isRevised);
    if (revised) Object.assign(revised, { interference, harmonic_of });
  }

  #forget() {
    const lengths = [
      ...this.whistles.map((w) => w.time_s.length),
      ...[...this.trains.values()].map((t) => t.clicks.length),
    ];
    const points = lengths.reduce((sum, length) => sum + length, 0);
    let from_s = Math.max(this.completeFrom_s, this.now_s - KEEP_S);
    if (points > MOST_POINTS) from_s += (this.now_s - from_s) / 10;
    if (from_s === this.completeFrom_s) return;

    this.completeFrom_s = from_s;
    this.whistles = this.whistles.filter((whistle) => whistle.time_s[0] >= from_s);
    this.buzzes = this.buzzes.filter((buzz) => buzz.end_s >= from_s);
    this.gaps = this.gaps.filter((gap) => gap.start_s + gap.duration_s >= from_s);
    for (const [id, { clicks }] of this.trains) {
      const kept = clicks.findIndex((click) => click.time_s >= from_s);
      if (kept < 0) this.trains.delete(id);
      else clicks.splice(0, kept);
    }
  }
}
