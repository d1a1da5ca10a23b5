// What passes between the extension and its pages. A page names a row, and never a file.

import type { Activity, Rows } from "./protocol";

export type Verb = "focus" | "ignore" | "hide";

export type FromPage =
  | { kind: "fetch"; shape: object }
  | { kind: "open"; row: number; takeFocus: boolean }
  | { kind: "filter"; row: number; verb: Verb }
  | { kind: "time"; range: string | null }
  | { kind: "thread"; value: string }
  | { kind: "clear"; filter: string };

/** Why a click led nowhere. */
export interface Notice {
  notice: string;
}

export interface ToPage<Data extends Rows> {
  data: Data | null;
  filters: string[];
  activity: Activity | null;
}
