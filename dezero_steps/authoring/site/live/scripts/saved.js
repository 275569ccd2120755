/* The visitor's edits and correct answers, in localStorage.
   Each cell has an item of its own, so that two tabs never overwrite each other's other cells. */

export const PREFIX = "dezero-steps/";

/** @param {string} key */
export function read(key) {
  try {
    return localStorage.getItem(PREFIX + key);
  } catch {
    return null; /* the browser forbids storage */
  }
}

/**
 * @param {string} key
 * @param {string | null} value
 * @returns {boolean} false if the browser's storage is forbidden or full
 */
export function write(key, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, value);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} file */
export function hasEdits(file) {
  try {
    return Object.keys(localStorage).some((key) => key.startsWith(`${PREFIX}${file}/`));
  } catch {
    return false;
  }
}

/** @param {string} exercise */
export const passKey = (exercise) => `passed/${exercise}`;

/**
 * Name each cell by its exercise, or else by its code, so that edits find their cells again in a
 * newer version of the lesson.
 * @param {Lesson} lesson
 */
export function cellKeys({ file, cells }) {
  return cells.map(({ source, exercise }, index) => {
    const twins = cells.slice(0, index).filter((cell) => cell.source === source).length;
    return `${file}/${exercise ?? `${twins}:${source}`}`;
  });
}
