// The value of a hand after each move, with its mistakes marked.

import { byId, shape } from "./dom.js";

const MARGINS = { left: 52, right: 8, top: 10, bottom: 10 };
const LABEL_HEIGHT = 13;

const moveWidth = (frames) =>
  (byId("graph").clientWidth - MARGINS.left - MARGINS.right) / Math.max(1, frames.length - 1);

export function moveUnder(event, frames) {
  const offset = event.clientX - byId("graph").getBoundingClientRect().left - MARGINS.left;
  return Math.round(offset / moveWidth(frames));
}

export function drawGraph(frames, current) {
  const byValue = [...frames].sort((one, other) => one.expected - other.expected);
  const [lowest, highest] = [byValue[0], byValue.at(-1)];
  const floor = byId("graph").clientHeight - MARGINS.bottom;
  const scale = (floor - MARGINS.top) / (highest.expected - lowest.expected || 1);
  const step = moveWidth(frames);
  const x = (move) => MARGINS.left + move * step;
  const y = (frame) => floor - (frame.expected - lowest.expected) * scale;
  const end = x(frames.length - 1);
  const line = (kind, x1, y1, x2, y2) => shape("line", { class: kind, x1, y1, x2, y2 });
  const dot = (move, r) => shape("circle", { class: frames[move].mark ?? "", cx: x(move), cy: y(frames[move]), r });
  const level = (frame, kind, text) => [
    line(kind, x(0), y(frame), end, y(frame)),
    shape("text", { x: x(0) - 10, y: y(frame) + 4, "text-anchor": "end" }, text),
  ];
  const slip = (frame, move) => line(`slip ${frame.mark}`, x(move), y(frame), x(move + 1), y(frames[move + 1]));
  const points = frames.map((frame, move) => `${x(move)},${y(frame)}`).join(" ");
  const extremes = [lowest, highest].filter((frame) => Math.abs(y(frame) - y(frames[0])) > LABEL_HEIGHT);
  byId("graph").replaceChildren(
    ...extremes.flatMap((frame) => level(frame, "level", frame.expectedText)),
    ...level(frames[0], "par", "par"),
    shape("polygon", { class: "area", points: `${x(0)},${floor} ${points} ${end},${floor}` }),
    shape("polyline", { class: "curve", points }),
    line("cursor", x(current), 0, x(current), floor + MARGINS.bottom),
    ...frames.flatMap((frame, move) => (frame.mark ? [slip(frame, move), dot(move, 4.5)] : [])),
    dot(current, 6),
  );
}
