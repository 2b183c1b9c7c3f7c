export function duration(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds).toFixed(milliseconds < 10 ? 1 : 0)} ms`;
  return `${(milliseconds / 1000).toFixed(1)} s`;
}

export function size(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function moment(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const fileName = (path) => path.split(/[\\/]/).pop();
