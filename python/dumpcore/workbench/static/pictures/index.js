// Which of dumpcore's answers have a picture.

import { isDumpcore } from "../core/session.js";
import { GraphPicture } from "./graph.js";

const PICTURES = {
  debug_thinking: (body) => (body.nodeId ?? body.results?.problemId ?? body.results?.problems?.[0]) && GraphPicture,
};

export const pictureFor = (tool, body) => isDumpcore() && Object.hasOwn(PICTURES, tool) && PICTURES[tool](body);
