// The parts of odonto's events that the page reads. src/event/ defines them.

export type Interference = string | null;

interface Stamped {
  run: string;
  utc?: string;
  group?: string;
  position?: { latitude_deg: number; longitude_deg: number; course_deg: number | null };
}

export interface Start extends Stamped {
  type: "start";
  source: string;
  live: boolean;
  sample_rate_hz: number;
  channels: number;
  cannot_hear: string[];
  config: { array: { spacing_m: number | null; positions_m: number[]; groups: object[] } };
}

interface Located extends Stamped {
  id: number;
  interference: Interference;
  bearing_deg: number | null;
  bearing_error_deg: number | null;
}

export interface Whistle extends Located {
  type: "whistle";
  time_s: number[];
  freq_hz: number[];
  harmonic_of: number | null;
}

export interface ClickTrain extends Located {
  type: "click_train";
  click_time_s: number[];
  click_level_dbfs: number[];
  click_level_db_re_1upa: number[] | null;
  click_bearing_deg: (number | null)[];
  class: string;
}

export interface Buzz extends Stamped {
  type: "buzz";
  id: number;
  train: number;
  start_s: number;
  end_s: number;
  class: string;
  interference: Interference;
}

export interface Revision {
  type: "revision";
  id: number;
  interference: Interference;
  harmonic_of: number | null;
}

export interface Gap {
  type: "gap";
  start_s: number;
  duration_s: number;
}

export interface Health extends Stamped {
  type: "health";
  time_s: number;
  heard_utc: string;
  faults: { detail: string }[];
  budget_us: number;
  frame_us: { p99: number };
  frames_over_budget: number;
  lag_ms: number;
  channels: { used: boolean }[];
  whistle_noise_dbfs: number | null;
  click_noise_dbfs: number | null;
}

export interface Watch {
  type: "watch";
  time_s: number;
  state: "not_listening" | "animal" | "counting" | "quiet";
  live: boolean;
  quiet_s: number;
  required_s: number;
  reset_by: string;
  last_animal_s: number | null;
  claim: string;
}

/** Comes before the replay of past events. */
export interface History {
  type: "history";
  complete_from_s: number;
}

export type Message = Start | Whistle | ClickTrain | Buzz | Revision | Gap | Health | Watch | History;

/** What one block of audio adds to the display. src/output/web/spectrogram.rs defines it. */
export interface Strip {
  end_s: number;
  peak_dbfs: (number | null)[];
  channel: number;
  first_column: number;
  column_s: number;
  rows: number;
  row_hz: number;
  levels: string;
}

export interface Click {
  time_s: number;
  level_db: number;
  bearing_deg: number | null;
  interval_ms: number | null;
}

/** A train's pieces, joined. */
export interface Train {
  /** Its newest piece, whose judgement stands. */
  latest: ClickTrain;
  /** Counts trains as they appear, and picks the colour. */
  number: number;
  clicks: Click[];
}

export interface Axis {
  from: number;
  to: number;
  /** Each gridline's value and label. */
  ticks: [number, string][];
}
