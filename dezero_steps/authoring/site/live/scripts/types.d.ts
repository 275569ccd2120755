/** The size of what the worker downloads. The build puts the number in. */
declare const DOWNLOAD_BYTES: number;

/** What Python reports. See dezero_steps/browser/. */
type Output =
  | { type: "text" | "note" | "error" | "unavailable"; text: string }
  | { type: "html"; text: string; id: number | null }
  | { type: "plot" }
  | { type: "verdict"; name: string; outcome: string; text: string };
type News =
  | Output
  | { type: "loading"; share: number }
  | { type: "begin"; cell?: number; whole?: boolean };

type Lesson = { file: string; cells: { source: string; exercise: string | null; obstacle: string }[] };
