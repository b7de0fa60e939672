// Reads the flight out of the page and connects the page's parts to one playback.

import { connectCharts } from "report/charts.js";
import { one } from "report/elements.js";
import { connectInspector, connectViolations } from "report/inspector.js";
import { Playback } from "report/playback.js";
import { Stage } from "report/stage.js";
import { Tracks } from "report/tracks.js";
import { connectTransport } from "report/transport.js";
import { unpack } from "report/unpacking.js";

const data = await unpack(JSON.parse(one("#data").textContent));
const tracks = new Tracks(data);
const playback = new Playback(data.duration, data.opening);

connectTransport(playback, data.violations);
connectCharts(playback, data.charts);
connectViolations(playback, data.violations);
connectInspector(playback, tracks, data);
// The view comes last, so that the rest works in a browser that cannot start it.
new Stage(one("#scene"), playback, tracks, data);
one("#notice").hidden = true;
